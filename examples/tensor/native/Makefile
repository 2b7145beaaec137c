# Builds the adapter on the LibTorch inside PYTHON's `torch` wheel. aug-lsp does not search libtorch/, so the
# example runs on the bundled library unless it is given `--library native/libtorch/libaug_torch.so`.

PYTHON ?= python3
OUT ?= libtorch
TORCH := $(shell "$(PYTHON)" -c 'from importlib.util import find_spec as f; s = f("torch"); print(s.submodule_search_locations[0] if s else "")')

$(OUT)/libaug_torch.so: src/adapter.cpp include/aug_torch.h
	@test -n "$(TORCH)" || { echo "$(PYTHON) has no torch: install it, or name another interpreter with PYTHON="; exit 1; }
	@mkdir -p "$(OUT)"
	$(CXX) -std=c++20 -O1 -Wall -Wextra -shared -fPIC -fvisibility=hidden -Iinclude -isystem "$(TORCH)/include" \
		$< -o "$@" -L"$(TORCH)/lib" -Wl,-rpath,"$(TORCH)/lib" -ltorch_cpu -lc10
