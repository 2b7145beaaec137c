import copy
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import contextmanager, suppress

import pytest

from aug_lsp import api
from aug_lsp.ffi.runtime import set_cancelled
from support.specimen import SOURCE, build_library


def test_a_resource_is_released_once(boxes):
    with boxes.new(value=5) as box:
        assert (boxes.value(box=box), boxes.live(), box.alive) == (5, 1, True)
    box.release()
    assert (boxes.live(), box.alive) == (0, False)
    with pytest.raises(api.NativeContractError, match="`box` is a `Box` that was already released"):
        boxes.value(box=box)
    with pytest.raises(api.NativeContractError, match="already released"), box:
        pass


def test_a_consumed_resource_is_gone_even_after_a_failure(boxes):
    with boxes.new(value=5) as box:
        with pytest.raises(TypeError):
            boxes.take(box=box)
        assert box.alive
        with pytest.raises(api.NativeError):
            boxes.take(box=box, status=1)
        with pytest.raises(api.NativeContractError, match="already moved"):
            boxes.value(box=box)


def test_a_forgotten_resource_is_released_when_it_is_collected(boxes):
    assert boxes.value(box=boxes.new(value=3)) == 3
    assert boxes.live() == 0


def test_a_resource_cannot_be_copied(boxes):
    with boxes.new(value=1) as box, pytest.raises(TypeError, match="one owner"):
        copy.copy(box)


def test_only_a_bundled_tensor_offers_dlpack(boxes, tensors):
    assert not hasattr(boxes.new(value=1), "__dlpack__")
    with pytest.raises(TypeError, match="must be `Box`, but is `Tensor`"):
        boxes.value(box=tensors.tensor(values=[]))


@contextmanager
def call_in_progress(boxes, box):
    """Yields a pool, one thread of which is inside C until the block ends. The box must outlive that call."""
    entered = boxes.entered()
    try:
        with ThreadPoolExecutor(2) as pool:
            waiting = pool.submit(boxes.wait, box=box)
            while boxes.entered() == entered and not waiting.done():
                time.sleep(0.001)
            try:
                yield pool
            finally:
                set_cancelled(True)
    finally:
        set_cancelled(False)
    assert waiting.result() == 7


def test_a_release_waits_for_a_call_that_uses_the_resource(boxes):
    box = boxes.new(value=7)
    with call_in_progress(boxes, box) as pool:
        assert wait([pool.submit(box.release)], timeout=0.05).not_done
    assert not box.alive


def test_calls_that_are_not_worker_safe_take_turns(boxes):
    with boxes.new(value=7) as box, call_in_progress(boxes, box) as pool:
        assert wait([pool.submit(boxes.live)], timeout=0.05).not_done


def test_of_threads_that_race_for_a_resource_one_consumes_it(boxes):
    def take(box):
        with suppress(api.NativeContractError):
            boxes.take(box=box, status=0)
            return 1
        return 0

    contested = [box for _ in range(200) for box in [boxes.new(value=1)] * 4]
    with ThreadPoolExecutor(4) as pool:
        assert sum(pool.map(take, contested)) == 200


def run_script(root, library, body):
    script = f"import sys\nfrom aug_lsp import api\nboxes = api.load(sys.argv[1], library=sys.argv[2])\n{body}"
    done = subprocess.run([sys.executable, "-c", script, root, library], capture_output=True, text=True, timeout=60)
    assert (done.returncode, done.stderr) == (0, "")
    return done.stdout


def test_what_is_left_at_exit_is_released_newest_first(boxes_root, tmp_path):
    (tmp_path / "telling.c").write_text(
        f'#include <stdio.h>\n#include "{SOURCE}"\n'
        'void demo_box_release_v1(box *held) { printf("%d ", (int)held->value); box_release(held); }\n'
    )
    library = build_library(tmp_path / "libtelling.so", tmp_path / "telling.c")
    body = "kept = [boxes.new(value=value) for value in (1, 2, 3)]\nkept.append(kept)"
    assert run_script(boxes_root, library, body) == "3 2 1 "


def test_exit_leaves_a_resource_to_the_daemon_thread_that_uses_it(boxes_root):
    body = """if True:
        import threading
        box = boxes.new(value=1)
        def wait_for_ever():
            while True:
                boxes.wait(box=box)
        threading.Thread(target=wait_for_ever, daemon=True).start()
        while not boxes.entered():
            pass
        print("leaving")"""
    assert run_script(boxes_root, boxes_root / "libboxes.so", body) == "leaving\n"
