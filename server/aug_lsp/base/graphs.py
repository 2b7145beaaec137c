"""Graph walks that use no recursion, so that a long chain cannot overflow the stack."""

from collections import deque
from collections.abc import Callable, Hashable, Iterable, Iterator
from typing import TypeVar

Vertex = TypeVar("Vertex", bound=Hashable)


def components(starts: Iterable[Vertex], edges: Callable[[Vertex], Iterable[Vertex]]) -> Iterator[list[Vertex]]:
    """The strongly connected components reachable from `starts`, each after all that it leads to (Tarjan)."""
    order: dict[Vertex, int] = {}
    lowest: dict[Vertex, int] = {}
    open_vertices: list[Vertex] = []
    trail: list[tuple[Vertex, Iterator[Vertex], int]] = []

    def enter(vertex: Vertex) -> None:
        order[vertex] = lowest[vertex] = len(order)
        trail.append((vertex, iter(edges(vertex)), len(open_vertices)))
        open_vertices.append(vertex)

    for start in starts:
        if start not in order:
            enter(start)
        while trail:
            vertex, targets, height = trail[-1]
            for target in targets:
                if target not in order:
                    enter(target)
                    break
                if target in lowest:
                    lowest[vertex] = min(lowest[vertex], order[target])
            else:
                trail.pop()
                if lowest[vertex] < order[vertex]:
                    lowest[trail[-1][0]] = min(lowest[trail[-1][0]], lowest[vertex])
                    continue
                component = open_vertices[height:]
                del open_vertices[height:]
                for member in component:
                    del lowest[member]
                yield component


def shortest_path(
    start: Vertex, edges: Callable[[Vertex], Iterable[Vertex]], is_goal: Callable[[Vertex], bool]
) -> list[Vertex] | None:
    """The shortest path from `start` to a goal, with both ends. None if no goal can be reached."""
    came_from: dict[Vertex, Vertex] = {start: start}
    pending = deque([start])
    while pending:
        vertex = pending.popleft()
        if is_goal(vertex):
            path = [vertex]
            while path[-1] != start:
                path.append(came_from[path[-1]])
            return path[::-1]
        for target in edges(vertex):
            if target not in came_from:
                came_from[target] = vertex
                pending.append(target)
    return None
