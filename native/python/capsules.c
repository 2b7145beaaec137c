/* aug_lsp.ffi._capsules: DLPack's capsules. A destructor written with ctypes would run Python code while an
 * exception is pending or the interpreter is shutting down, so this much has to be C. */
#include <Python.h>

#include "dlpack_abi.h"

static const char VERSIONED[] = "dltensor_versioned", LEGACY[] = "dltensor";

static void run_deleter(void *managed, int is_versioned) {
    DLManagedTensorVersioned *versioned = managed;
    DLManagedTensor *legacy = managed;
    if (is_versioned && versioned->deleter) versioned->deleter(versioned);
    if (!is_versioned && legacy->deleter) legacy->deleter(legacy);
}

/* The name that a capsule has until a consumer takes its tensor, else null. */
static const char *unused_name(PyObject *capsule) {
    if (PyCapsule_IsValid(capsule, VERSIONED)) return VERSIONED;
    return PyCapsule_IsValid(capsule, LEGACY) ? LEGACY : NULL;
}

static void delete_if_unused(PyObject *capsule) {
    const char *name = unused_name(capsule);
    if (name) run_deleter(PyCapsule_GetPointer(capsule, name), name == VERSIONED);
}

static int as_address(PyObject *number, void *address) {
    void *value = *(void **)address = PyLong_AsVoidPtr(number);
    if (!value && !PyErr_Occurred()) PyErr_SetString(PyExc_ValueError, "the address is null");
    return value != NULL;
}

static PyObject *wrap(PyObject *module, PyObject *arguments) {
    (void)module;
    void *managed;
    int is_versioned;
    if (!PyArg_ParseTuple(arguments, "O&p", as_address, &managed, &is_versioned)) return NULL;
    PyObject *capsule = PyCapsule_New(managed, is_versioned ? VERSIONED : LEGACY, delete_if_unused);
    if (!capsule) run_deleter(managed, is_versioned);
    return capsule;
}

static PyObject *take(PyObject *module, PyObject *capsule) {
    (void)module;
    const char *name = unused_name(capsule);
    if (!name) Py_RETURN_NONE;
    PyObject *address = PyLong_FromVoidPtr(PyCapsule_GetPointer(capsule, name));
    PyObject *taken = Py_BuildValue("NO", address, name == VERSIONED ? Py_True : Py_False);
    if (taken) PyCapsule_SetName(capsule, name == VERSIONED ? "used_dltensor_versioned" : "used_dltensor");
    return taken;
}

static PyObject *delete_taken(PyObject *module, PyObject *arguments) {
    (void)module;
    void *managed;
    int is_versioned;
    if (!PyArg_ParseTuple(arguments, "O&p", as_address, &managed, &is_versioned)) return NULL;
    run_deleter(managed, is_versioned);
    Py_RETURN_NONE;
}

static PyMethodDef methods[] = {
    {"wrap", wrap, METH_VARARGS, NULL},
    {"take", take, METH_O, NULL},
    {"delete", delete_taken, METH_VARARGS, NULL},
    {NULL, NULL, 0, NULL},
};

static struct PyModuleDef definition = {.m_base = PyModuleDef_HEAD_INIT, .m_name = "_capsules", .m_methods = methods};

PyMODINIT_FUNC PyInit__capsules(void) { return PyModuleDef_Init(&definition); }
