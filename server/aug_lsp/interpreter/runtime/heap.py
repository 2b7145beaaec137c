"""Moves owned values out of frames, and releases objects and resources."""

from typing import Any

from aug_lsp.ffi.handles import Handle
from aug_lsp.interpreter.runtime.environment import Environment
from aug_lsp.interpreter.runtime.natives import Natives
from aug_lsp.interpreter.runtime.scheduler import Scheduler
from aug_lsp.interpreter.runtime.values import OWNED, Frame, Instance, Shared


def disown(frame: Frame, value: Any) -> bool:
    """Move a value out of the frame. False if the frame did not own it."""
    owned = frame[OWNED]
    for index in range(len(owned) - 1, -1, -1):
        if owned[index] is value:
            owned[index] = None
            return True
    return False


class Heap:
    def __init__(self, natives: Natives, environment: Environment, scheduler: Scheduler) -> None:
        self._natives = natives
        self._environment = environment
        self._scheduler = scheduler
        self._managed: dict[Instance | Shared | Handle, None] = {}
        self._dropping: set[Instance] = set()

    def manage(self, value: Any) -> None:
        """Releases the value at shutdown unless an owner does so first, as August's collector is allowed to."""
        if isinstance(value, Instance | Shared | Handle):
            self._managed[value] = None

    def release_from(self, owned: list[Any], mark: int) -> None:
        values = owned[mark:]
        del owned[mark:]
        for value in values:
            if value is not None:
                self.release(value)

    def release(self, value: Any) -> None:
        if type(value) is Handle:
            self._natives.release(value)
        elif type(value) is Shared and not value.released:
            value.released = True
            self._environment.note_drop("Shared")
            self.release(value.value)
        elif type(value) is Instance and not (value.released or value.cls.is_record or value in self._dropping):
            self._drop(value)
        else:
            return
        self._managed.pop(value, None)

    def release_fields(self, instance: Instance) -> None:
        """Releases an object's owned fields without calling `drop`, as when its constructor has failed."""
        instance.released = True
        for index in instance.cls.owned:
            self.release(instance.fields[index])

    def shut_down(self) -> None:
        while self._managed:
            self.release(self._managed.popitem()[0])

    def _drop(self, instance: Instance) -> None:
        self._environment.note_drop(instance.cls.type_id)
        drop = instance.cls.methods.get("drop")
        if drop is not None and not drop.inputs:
            self._dropping.add(instance)
            try:
                with self._scheduler.shielded():
                    drop.run([instance])
            finally:
                self._dropping.remove(instance)
        self.release_fields(instance)
