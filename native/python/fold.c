/* aug_lsp.syntax._fold: walks a tree-sitter tree from the leaves up, and calls a builder for each node.
 *
 * It knows nothing of August: the builders are in syntax/lowering, and _fold.pyi describes the interface. It reads the
 * tree through py-tree-sitter's Python attributes, so it needs no copy of tree-sitter's runtime. */
#include <Python.h>
#include <stdbool.h>

/* What a builder is given after the node's start and end. The same numbers as `Takes` in lowering/builders.py. */
typedef enum { TEXT, PARTS, PARTS_AND_TOKENS, TUPLE_OF_PARTS, TOKEN_TEXT } Takes;

/* A property of tree_sitter.Node. Calling its getter directly saves a look-up by name for every node. */
typedef struct {
    PyObject *descriptor;
    descrgetfunc get;
} Property;

typedef struct {
    Property kind_id, start_byte, end_byte, children;
    PyObject *too_deep;
} State;

typedef struct {
    const State *state;
    PyObject *table, *context, *text;
    PyObject **values; /* A stack of the arguments of the builders that wait for their children. It owns them. */
    Py_ssize_t count, capacity;
} Walk;

static PyObject *read_property(const Property *property, PyObject *node) {
    return property->get(property->descriptor, node, NULL);
}

/* The stack */

/* Takes over the reference to `value`, which is null after an error. */
static bool push(Walk *walk, PyObject *value) {
    if (!value) return false;
    if (walk->count == walk->capacity) {
        Py_ssize_t capacity = 2 * walk->capacity + 64;
        PyObject **values = PyMem_Realloc(walk->values, (size_t)capacity * sizeof *values);
        if (!values) {
            Py_DECREF(value);
            PyErr_NoMemory();
            return false;
        }
        walk->values = values;
        walk->capacity = capacity;
    }
    walk->values[walk->count++] = value;
    return true;
}

/* Moves the values from position `first` on into a tuple. */
static PyObject *pop_tuple(Walk *walk, Py_ssize_t first) {
    PyObject *tuple = PyTuple_New(walk->count - first);
    if (!tuple) return NULL;
    for (Py_ssize_t index = first; index < walk->count; index++) {
        PyTuple_SetItem(tuple, index - first, walk->values[index]);
    }
    walk->count = first;
    return tuple;
}

/* The walk */

static bool push_folded(Walk *walk, PyObject *node, bool wants_tokens, int levels_left);

/* Pushes the text between the two offsets on top of the stack. Interning lets equal words share one string. */
static bool push_text(Walk *walk) {
    Py_ssize_t start = PyLong_AsSsize_t(walk->values[walk->count - 2]);
    Py_ssize_t end = PyLong_AsSsize_t(walk->values[walk->count - 1]);
    PyObject *word = PyUnicode_Substring(walk->text, start, end);
    if (word) PyUnicode_InternInPlace(&word);
    return push(walk, word);
}

static bool push_parts(Walk *walk, PyObject *node, Takes takes, int levels_left) {
    PyObject *children = read_property(&walk->state->children, node);
    if (!children) return false;
    Py_ssize_t first = walk->count, size = PyList_Size(children);
    bool ok = size >= 0;
    for (Py_ssize_t index = 0; ok && index < size; index++) {
        PyObject *child = PyList_GetItem(children, index);
        ok = child && push_folded(walk, child, takes == PARTS_AND_TOKENS, levels_left - 1);
    }
    Py_DECREF(children);
    return ok && (takes != TUPLE_OF_PARTS || push(walk, pop_tuple(walk, first)));
}

/* The table's entry for a node's kind, as a borrowed reference. */
static PyObject *entry_of(Walk *walk, PyObject *node) {
    PyObject *kind = read_property(&walk->state->kind_id, node);
    if (!kind) return NULL;
    PyObject *entry = PyTuple_GetItem(walk->table, PyLong_AsSsize_t(kind));
    Py_DECREF(kind);
    return entry;
}

/* Pushes what a node's builder returns, or nothing if the node is left out. `levels_left` bounds the recursion. */
static bool push_folded(Walk *walk, PyObject *node, bool wants_tokens, int levels_left) {
    PyObject *entry = entry_of(walk, node);
    if (!entry || entry == Py_None) return entry != NULL;
    PyObject *builder = PyTuple_GetItem(entry, 0), *number = PyTuple_GetItem(entry, 1);
    if (!builder || !number) return false;
    Takes takes = (Takes)PyLong_AsLong(number);
    if (takes == TOKEN_TEXT && !wants_tokens) return true;
    if (takes != TOKEN_TEXT && levels_left < 0) {
        PyErr_SetNone(walk->state->too_deep);
        return false;
    }

    Py_ssize_t first = walk->count;
    bool ok = (PyType_Check(builder) || push(walk, Py_NewRef(walk->context))) &&
              push(walk, read_property(&walk->state->start_byte, node)) &&
              push(walk, read_property(&walk->state->end_byte, node)) &&
              (takes == TEXT || takes == TOKEN_TEXT ? push_text(walk) : push_parts(walk, node, takes, levels_left));
    PyObject *arguments = ok ? pop_tuple(walk, first) : NULL;
    if (!arguments) return false;
    PyObject *built = PyObject_Call(builder, arguments, NULL);
    Py_DECREF(arguments);
    if (built != Py_None) return push(walk, built);
    Py_DECREF(built);
    return true;
}

static PyObject *fold(PyObject *module, PyObject *arguments) {
    Walk walk = {.state = PyModule_GetState(module)};
    PyObject *node;
    int max_depth;
    if (!PyArg_ParseTuple(arguments, "OOOUi", &node, &walk.table, &walk.context, &walk.text, &max_depth)) return NULL;
    PyObject *built = NULL;
    if (push_folded(&walk, node, false, max_depth)) built = Py_NewRef(walk.count ? walk.values[0] : Py_None);
    while (walk.count) Py_DECREF(walk.values[--walk.count]);
    PyMem_Free(walk.values);
    return built;
}

/* The module */

static bool find_property(Property *property, PyObject *node_type, const char *name) {
    property->descriptor = PyObject_GetAttrString(node_type, name);
    if (!property->descriptor) return false;
    property->get = (descrgetfunc)PyType_GetSlot(Py_TYPE(property->descriptor), Py_tp_descr_get);
    if (!property->get) PyErr_Format(PyExc_ImportError, "tree_sitter.Node.%s is not a property", name);
    return property->get != NULL;
}

static int set_up(PyObject *module) {
    State *state = PyModule_GetState(module);
    PyObject *tree_sitter = PyImport_ImportModule("tree_sitter");
    PyObject *node_type = tree_sitter ? PyObject_GetAttrString(tree_sitter, "Node") : NULL;
    bool ok = node_type && find_property(&state->kind_id, node_type, "kind_id") &&
              find_property(&state->start_byte, node_type, "start_byte") &&
              find_property(&state->end_byte, node_type, "end_byte") &&
              find_property(&state->children, node_type, "children");
    Py_XDECREF(node_type);
    Py_XDECREF(tree_sitter);
    if (!ok) return -1;
    state->too_deep = PyErr_NewException("aug_lsp.syntax._fold.TooDeep", NULL, NULL);
    return PyModule_AddObjectRef(module, "TooDeep", state->too_deep);
}

static PyMethodDef methods[] = {{"fold", fold, METH_VARARGS, NULL}, {NULL, NULL, 0, NULL}};

static PyModuleDef_Slot slots[] = {{Py_mod_exec, (void *)set_up}, {0, NULL}};

static struct PyModuleDef definition = {
    .m_base = PyModuleDef_HEAD_INIT,
    .m_name = "aug_lsp.syntax._fold",
    .m_size = sizeof(State),
    .m_methods = methods,
    .m_slots = slots,
};

PyMODINIT_FUNC PyInit__fold(void) { return PyModuleDef_Init(&definition); }
