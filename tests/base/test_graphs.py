from hypothesis import given
from hypothesis import strategies as st

from aug_lsp.base.graphs import components, shortest_path

GRAPHS = st.lists(st.sets(st.integers(0, 6), max_size=3), min_size=7, max_size=7)


@given(GRAPHS)
def test_components_are_the_vertices_that_reach_each_other_with_targets_first(edges):
    def reaches(start, goal):
        return shortest_path(start, edges.__getitem__, lambda vertex: vertex == goal) is not None

    number = {vertex: index for index, group in enumerate(components(range(7), edges.__getitem__)) for vertex in group}
    for first in range(7):
        for second in range(7):
            assert (number[first] == number[second]) == (reaches(first, second) and reaches(second, first))
        assert all(number[target] <= number[first] for target in edges[first])


def test_a_long_ring_needs_no_stack():
    size = 50_000
    assert [len(group) for group in components([0], lambda vertex: [(vertex + 1) % size])] == [size]


def test_the_nearest_goal_wins():
    edges = {0: [1, 3], 1: [2], 2: [4], 3: [4], 4: []}
    assert shortest_path(0, edges.get, lambda vertex: vertex == 4) == [0, 3, 4]
