/* Does in a running process what LD_PRELOAD does at its start, which spares each case the start of a new Python.
 *
 * Files that are loaded already have the addresses of their imports rewritten. Those that are loaded later look the
 * names up in the C library's symbol table, so that is rewritten too. */
#define _GNU_SOURCE
#include "heap.h"

#ifdef WATCHES_HEAP
#include <dlfcn.h>
#include <link.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#ifdef __x86_64__
enum { CALL_SLOT = R_X86_64_JUMP_SLOT, ADDRESS_SLOT = R_X86_64_GLOB_DAT, POINTER = R_X86_64_64 };
#else
enum { CALL_SLOT = R_AARCH64_JUMP_SLOT, ADDRESS_SLOT = R_AARCH64_GLOB_DAT, POINTER = R_AARCH64_ABS64 };
#endif

struct task {
    struct redirection *functions;
    size_t count;
    bool are_operators, has_failed;
};

static const ElfW(Phdr) * segment_at(const struct dl_phdr_info *file, ElfW(Word) type, uintptr_t address) {
    for (size_t at = 0; at < file->dlpi_phnum; at++) {
        const ElfW(Phdr) *segment = &file->dlpi_phdr[at];
        if (segment->p_type == type && address - file->dlpi_addr - segment->p_vaddr < segment->p_memsz) return segment;
    }
    return NULL;
}

static uintptr_t dynamic_value(const struct dl_phdr_info *file, ElfW(Sxword) tag) {
    for (size_t at = 0; at < file->dlpi_phnum; at++) {
        if (file->dlpi_phdr[at].p_type != PT_DYNAMIC) continue;
        for (const ElfW(Dyn) *item = (void *)(file->dlpi_addr + file->dlpi_phdr[at].p_vaddr); item->d_tag; item++)
            if (item->d_tag == tag) return item->d_un.d_val;
    }
    return 0;
}

/* The loader has added the file's base to an address, unless the dynamic section is read-only. */
static void *dynamic_table(const struct dl_phdr_info *file, ElfW(Sxword) tag) {
    uintptr_t value = dynamic_value(file, tag);
    return (void *)(value && value < file->dlpi_addr ? file->dlpi_addr + value : value);
}

static bool overwrite(const struct dl_phdr_info *file, uintptr_t *word, uintptr_t value) {
    uintptr_t page = (uintptr_t)sysconf(_SC_PAGESIZE), address = (uintptr_t)word, start = address - address % page;
    const ElfW(Phdr) *segment = segment_at(file, PT_LOAD, address), *sealed = segment_at(file, PT_GNU_RELRO, address);
    if (!segment) return false;
    /* The loader seals whole pages only, so a last partial page stays writable. */
    bool is_sealed = sealed && start + page <= file->dlpi_addr + sealed->p_vaddr + sealed->p_memsz;
    bool is_writable = segment->p_flags & PF_W && !is_sealed;
    int protection = PROT_READ | (segment->p_flags & PF_X ? PROT_EXEC : 0);
    if (!is_writable && mprotect((void *)start, page, protection | PROT_WRITE) != 0) return false;
    *word = value;
    return is_writable || mprotect((void *)start, page, protection) == 0;
}

static bool is_named_runtime(const char *path) { return strstr(path, "libstdc++") || strstr(path, "libc++"); }

bool is_cpp_runtime(const void *address) {
    Dl_info found;
    return dladdr(address, &found) && is_named_runtime(found.dli_fname);
}

/* An operator is wrapped only if every file uses the same one, and that is the C++ runtime's. */
static bool is_standard_operator(struct redirection *function, uintptr_t current) {
    if (!function->original && is_cpp_runtime((void *)current)) function->original = (void (*)(void))current;
    return current == (uintptr_t)function->original;
}

static void redirect_slot(const struct dl_phdr_info *file, const ElfW(Rela) * relocation, struct redirection *function,
                          struct task *task) {
    uintptr_t *slot = (void *)(file->dlpi_addr + relocation->r_offset), type = ELF64_R_TYPE(relocation->r_info);
    if (*slot == (uintptr_t)function->replacement) return;
    /* A pointer is a variable, to which the file may have assigned something else. */
    if (type == POINTER ? *slot != (uintptr_t)function->original : type != CALL_SLOT && type != ADDRESS_SLOT) return;
    if (task->are_operators && !is_standard_operator(function, *slot))
        task->has_failed = true;
    else
        task->has_failed |= !overwrite(file, slot, (uintptr_t)function->replacement);
}

static int redirect_imports(struct dl_phdr_info *file, size_t size, void *state) {
    (void)size;
    struct task *task = state;
    const ElfW(Sym) *symbols = dynamic_table(file, DT_SYMTAB);
    const char *names = dynamic_table(file, DT_STRTAB);
    const ElfW(Sxword) tables[][2] = {{DT_RELA, DT_RELASZ}, {DT_JMPREL, DT_PLTRELSZ}};
    for (size_t table = 0; symbols && table < 2; table++) {
        const ElfW(Rela) *relocations = dynamic_table(file, tables[table][0]);
        size_t count = dynamic_value(file, tables[table][1]) / sizeof *relocations;
        /* Relocations without a symbol come first, and are nearly all of a large file's. */
        for (size_t at = table ? 0 : dynamic_value(file, DT_RELACOUNT); at < count; at++) {
            const char *name = names + symbols[ELF64_R_SYM(relocations[at].r_info)].st_name;
            if (task->are_operators && (strncmp(name, "_Z", 2) != 0 || (name[2] != 'n' && name[2] != 'd'))) continue;
            for (struct redirection *function = task->functions; function < task->functions + task->count; function++)
                if (name[0] == function->name[0] && strcmp(name, function->name) == 0)
                    redirect_slot(file, &relocations[at], function, task);
        }
    }
    return 0;
}

/* Finds the symbol through the GNU hash table, in each of its versions. */
static bool redirect_export(const struct dl_phdr_info *file, const struct redirection *function) {
    ElfW(Sym) *symbols = dynamic_table(file, DT_SYMTAB);
    const char *names = dynamic_table(file, DT_STRTAB);
    const uint32_t *header = dynamic_table(file, DT_GNU_HASH);
    if (!header) return false;
    const uint32_t *buckets = header + 4 + 2 * header[2], *chain = buckets + header[0];
    uint32_t hash = 5381;
    for (const char *letter = function->name; *letter; letter++) hash = hash * 33 + (unsigned char)*letter;
    bool is_done = false;
    for (uint32_t at = buckets[hash % header[0]]; at; at = chain[at - header[1]] & 1 ? 0 : at + 1)
        if (strcmp(names + symbols[at].st_name, function->name) == 0)
            is_done = overwrite(file, &symbols[at].st_value, (uintptr_t)function->replacement - file->dlpi_addr);
    return is_done;
}

static int redirect_exports(struct dl_phdr_info *file, size_t size, void *state) {
    (void)size;
    struct task *task = state;
    if (!segment_at(file, PT_LOAD, (uintptr_t)task->functions[0].original)) return 0;
    for (size_t at = 0; at < task->count; at++) task->has_failed |= !redirect_export(file, &task->functions[at]);
    return 1;
}

/* After a failure some calls may be redirected, so the replacements must still pass them on. */
bool redirect_c_library(struct redirection *functions, size_t count) {
    void *library = dlopen("libc.so.6", RTLD_LAZY | RTLD_NOLOAD);
    for (size_t at = 0; at < count; at++) {
        void *original = library ? dlsym(library, functions[at].name) : NULL;
        if (!original) return false;
        functions[at].original = (void (*)(void))(uintptr_t)original;
    }
    struct task task = {.functions = functions, .count = count};
    dl_iterate_phdr(redirect_exports, &task);
    dl_iterate_phdr(redirect_imports, &task);
    return !task.has_failed;
}

/* Wraps `new` and `delete` in the files that are loaded now. False if some file uses other operators. */
bool redirect_operators(struct redirection *operators, size_t count) {
    struct task task = {.functions = operators, .count = count, .are_operators = true};
    dl_iterate_phdr(redirect_imports, &task);
    return !task.has_failed;
}

static int holds_address(struct dl_phdr_info *file, size_t size, void *address) {
    (void)size;
    return segment_at(file, PT_LOAD, (uintptr_t)address) != NULL;
}

bool is_static_data(const void *address) { return dl_iterate_phdr(holds_address, (void *)(uintptr_t)address) != 0; }
#endif
