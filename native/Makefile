# Tests of the bundled library and the heap watcher's allocator. The wheel builds both, from ../setup.py.

SOURCES := src/tensor.c src/storage.c src/kernels.c src/export.c
HEADERS := $(wildcard include/*.h src/*.h)
HEAP := $(addprefix src/audit/heap/,blocks.c notes.c lost.c redirect.c)
STRICT := -std=c11 -Iinclude -Isrc -Wall -Wextra -Wpedantic -Wconversion -Wshadow -Werror
SANITIZE ?= -fsanitize=address,undefined -fno-sanitize-recover=all -fno-omit-frame-pointer

.PHONY: test vectorised clean

# The library's calls of malloc go to the tests, which make some of them fail.
test: tests/test_tensor.c tests/test_heap.c $(HEAP) $(SOURCES) src/runtime.c $(HEADERS)
	@mkdir -p build
	$(CC) $(STRICT) -fsyntax-only src/runtime.c src/audit/*.c src/audit/heap/*.c
	$(CC) $(STRICT) $(SANITIZE) -g -O1 -c tests/test_tensor.c -o build/test_tensor.o
	$(CC) $(STRICT) $(SANITIZE) -g -O1 -Dmalloc=test_malloc $(SOURCES) build/test_tensor.o -o build/test_tensor -pthread -lm
	build/test_tensor
	$(CC) $(STRICT) $(SANITIZE) -g -O1 tests/test_heap.c $(HEAP) -o build/test_heap -pthread -ldl
	build/test_heap

# Needs GCC, whose report must name every line of kernels.c that is marked "vectorised".
vectorised: src/kernels.c $(HEADERS)
	@mkdir -p build && rm -f build/vectorised.txt
	gcc $(STRICT) -O3 -fwrapv -fopt-info-vec-optimized=build/vectorised.txt -c src/kernels.c -o build/kernels.o
	@for line in $$(grep -n '/\* vectorised \*/' src/kernels.c | cut -d: -f1); do \
		grep -q "kernels.c:$$line:.*loop vectorized" build/vectorised.txt || \
			{ echo "src/kernels.c:$$line is not vectorised"; exit 1; }; \
	done

clean:
	rm -rf build
