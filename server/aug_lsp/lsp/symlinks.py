"""Keeps folders and open files at the paths that their URIs lead to, since a symbolic link can be retargeted."""

from collections.abc import Iterable

from aug_lsp.host.session import Session
from aug_lsp.lsp.uris import Uris, path_of


class Links:
    def __init__(self, session: Session, uris: Uris) -> None:
        self._session = session
        self._uris = uris
        self._folder_uris: list[str] = []
        session.workspace.before_poll = self.follow

    def change_folders(self, added: Iterable[object], removed: Iterable[str] = ()) -> None:
        gone = set(map(path_of, removed))
        self._folder_uris = [uri for uri in self._folder_uris if path_of(uri) not in gone]
        self._folder_uris += [uri for uri in added if isinstance(uri, str)]
        self._resolve_folders()

    def follow(self) -> None:
        workspace = self._session.workspace
        if list(dict.fromkeys(filter(None, map(path_of, self._folder_uris)))) != workspace.folders:
            self._resolve_folders()
            self._session.feedback.publish_again()
        for document in list(workspace.by_uri.values()):
            if (path := path_of(document.uri)) and path != document.path:
                self._uris.forget_retargeted()
                self._uris.learn(document.uri)
                workspace.move(document, path)
                self._session.live.close(document.path)

    def _resolve_folders(self) -> None:
        self._uris.forget_retargeted()
        self._session.workspace.set_folders([path for uri in self._folder_uris if (path := self._uris.learn(uri))])
