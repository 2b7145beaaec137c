"""Words what the heap watcher and the repetitions found: misused blocks, leaks and unwritten results."""

from collections.abc import Hashable, Iterator, Sequence

from msgspec import structs

from aug_lsp.audit.findings import Breach, Wording
from aug_lsp.audit.instruments.leaks import Leak
from aug_lsp.audit.instruments.repeats import Unwritten
from aug_lsp.audit.instruments.watcher import Family, HeapNote, Misuse
from aug_lsp.audit.journal import Journal, Site
from aug_lsp.base.diagnostics import Note
from aug_lsp.base.wording import counted
from aug_lsp.contract.kinds import BUFFER_KINDS, Kind, Ownership
from aug_lsp.ffi.crashes import CodeMap
from aug_lsp.rules.promise import heap as rules
from aug_lsp.rules.promise.calls import LEAK
from aug_lsp.rules.promise.protocol import FILE_LEAK, UNFREED_HANDLE
from aug_lsp.rules.rule import Rule

_ALLOCATORS = {Family.MALLOC: "malloc", Family.NEW: "new", Family.NEW_ARRAY: "new[]"}
_RELEASERS = {Family.MALLOC: "free", Family.NEW: "delete", Family.NEW_ARRAY: "delete[]"}
_RELEASED = {Kind.RESOURCE, *BUFFER_KINDS}
_KEEP_ALIVE = "August releases handles in any order; keep a copy, or count the block's users"
# For each misuse: its rule, words that follow the function's name, and what happened at the top of its stack.
_MISUSES: dict[Misuse, tuple[Rule, str, str]] = {
    Misuse.READ_OUTSIDE: (rules.OVERFLOW, "read {side} {block}, at byte {offset:,}", "it was read"),
    Misuse.WROTE_OUTSIDE: (rules.OVERFLOW, "wrote {side} {block}, at byte {offset:,}", "it was written"),
    Misuse.RETURNED_TOO_MUCH: (rules.OVERFLOW, "returned a result that ends at byte {offset:,} of {block}", ""),
    Misuse.READ_FREED: (rules.USE_AFTER_FREE, "read {block} that {freer} had freed", "it was read"),
    Misuse.WROTE_FREED: (rules.USE_AFTER_FREE, "wrote to {block} that {freer} had freed", "it was written"),
    Misuse.RETURNED_FREED: (rules.USE_AFTER_FREE, "returned {block} that {freer} had freed", ""),
    Misuse.FREED_TWICE: (rules.BAD_FREE, "freed {block} that {freer} had freed already", "it was freed again"),
    Misuse.FREED_INSIDE: (rules.BAD_FREE, "freed a pointer to byte {offset:,} of {block}", "the pointer was freed"),
    Misuse.FREED_NO_BLOCK: (rules.BAD_FREE, "freed a pointer that `malloc` never gave out", "the pointer was freed"),
    Misuse.FREED_WRONGLY: (rules.MISMATCHED_FREE, "used `{releaser}` on {block} from `{allocator}`", "it was freed"),
}


class HeapWording(Wording):
    def of_notes(self, journal: Journal, notes: Sequence[HeapNote]) -> Iterator[tuple[Site, Breach]]:
        """A breach for each note, with the site that was running. If none was, the last to handle the block is."""
        for note in notes:
            # A thread of the library's own may do all of it between calls. Then the first call stands for the library.
            numbers = (note.now.running, note.freed.running, note.made.running, *journal.sites)
            site = next(filter(None, map(journal.sites.get, numbers)), None)
            if site is not None and self.knows(site):
                stacks = [(note.now, _MISUSES[note.misuse][2]), (note.freed, "it was freed")]
                breach = self._of_note(note, site, journal)
                for event, words in (*stacks, (note.made, "the block was allocated")):
                    breach = breach.with_stack(journal.code_map, event.stack, words)
                yield site, breach

    def of_unwritten(self, unwritten: Unwritten) -> Breach:
        text = (
            f"returned {counted(unwritten.count, 'byte')} that it never wrote, "
            f"from byte {unwritten.first:,} of {unwritten.size:,}"
        )
        advice = "they hold whatever the memory held before; write every byte, or allocate with `calloc`"
        site, meaning = unwritten.call.site, "the result is described here"
        return self._breach(rules.UNWRITTEN_RESULT, site, text, ("result",), meaning, advice)

    def of_leak(self, leak: Leak, code_map: CodeMap) -> Breach:
        subject = self._called[leak.call.site].subject
        entry, repeated = subject.entry, counted(leak.repetitions, "repetition")
        rule, lost, frees = LEAK, f"about {counted(leak.size, 'byte')}", "frees"
        advice = {
            "growth": f"memory was still growing after {repeated}",
            "lost": f"after {repeated}, nothing in the process pointed to the memory",
            "files": f"the number of open files was still growing after {repeated}",
        }[leak.kind] + f"; if the library keeps it on purpose, list `{entry.identity}` under `audit-exempt`"
        if leak.kind == "files":
            rule, lost, frees = FILE_LEAK, counted(leak.size, "file descriptor"), "closes"
        release = self._release_for(subject)[0]
        consumed = next((at for at, param in enumerate(entry.params) if param.ownership is Ownership.CONSUME), None)

        def breach(text: str, cause: Hashable, *notes: Note) -> Breach:
            found = self._breach(rule, leak.call.site, text, (), "its entry", advice, *notes)
            # An error path often cleans up its output by calling the release function.
            likely = (rule.code, release) if leak.call.error and entry.result.kind in _RELEASED else None
            found = structs.replace(found, cause=(rule.code, cause), likely_cause=likely)
            return found.with_stack(code_map, leak.stack, "the block was allocated")

        if leak.call.error and leak.was_handed_over and consumed is not None:
            text = f"failed without freeing `{entry.params[consumed].name}`, which it had taken over"
            advice = "August never releases a consumed handle, so every path must free it"
            meaning = "the function owns it even when it fails"
            found = self._breach(UNFREED_HANDLE, leak.call.site, text, ("params", consumed), meaning, advice)
            return found.with_stack(code_map, leak.stack, "the block was allocated")
        if leak.call.error:
            return breach(f"loses {lost} each time it fails", (entry.symbol, "failure"))
        if consumed is not None:
            return breach(f"takes over `{entry.params[consumed].name}`, and loses {lost} on each call", entry.symbol)
        if release is not None:
            text = f"{'opens' if leak.kind == 'files' else 'allocates'} {lost} that neither it nor `{release}` {frees}"
            return breach(text, release, self._note_on_release(subject))
        return breach(f"loses {lost} on each call", entry.symbol)

    def _of_note(self, note: HeapNote, site: Site, journal: Journal) -> Breach:
        rule, template, _ = _MISUSES[note.misuse]
        freer = journal.sites.get(note.freed.running)
        if site.is_after_failure and freer is not None and freer.number == site.made_by:
            return self.of_fatal_release(site, "met memory that was already freed")
        text = template.format(
            side="before the start of" if note.offset < 0 else "past the end of",
            block=f"a block of {counted(note.size, 'byte')}",
            offset=note.offset,
            freer="it" if freer is site else f"`{freer.symbol}`" if freer else "the library",
            allocator=_ALLOCATORS[note.made.family],
            releaser=_RELEASERS[note.now.family],
        )
        advice = f"release it with `{_RELEASERS[note.made.family]}`" if rule is rules.MISMATCHED_FREE else None
        if note.misuse is Misuse.WROTE_OUTSIDE and not note.now.stack:
            advice = "the write was found afterwards, from the bytes it changed; `--sanitize` stops at its line"
        if rule is rules.OVERFLOW and note.made.stack:
            # Every function that uses a block that is too small has that one cause.
            origin = tuple(journal.code_map.locate(address) for address in note.made.stack)
            return structs.replace(self._at_site(rule, site, text, advice), cause=(rule.code, origin))
        if freer is None or freer.symbol == site.symbol:
            found = self._at_site(rule, site, text, advice)
            if site.made_by:
                return found
            # An error path often cleans up by calling the release function, and so meets its fault.
            return structs.replace(found, likely_cause=(rule.code, self._release_for(found.subject)[0]))
        notes = [Note(freer.place, f"`{freer.symbol}` freed it here")] if freer.place != site.place else []
        found = self._at_site(rule, site, text, _KEEP_ALIVE if freer.made_by else None, *notes)
        # Every later use of a block that was freed too early has that one cause.
        return structs.replace(found, cause=("freed by", freer.symbol))
