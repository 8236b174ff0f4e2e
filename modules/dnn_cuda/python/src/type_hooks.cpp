// Instances of cv2's types have no attributes and no weak references, so what we know of them is kept by their id().
#include <unordered_map>

#include "bindings.hpp"

namespace cv::dnn_cuda::python {
namespace {

struct Hook {
    destructor original;
    nb::list tables;  ///< dicts
};

std::unordered_map<PyTypeObject*, Hook>& hooks() {
    static auto* const known = new std::unordered_map<PyTypeObject*, Hook>();  // instances outlive static objects
    return *known;
}

/// An id is soon given out again, so its entries must go with the instance.
void deallocate(PyObject* instance) {
    PyTypeObject* type = Py_TYPE(instance);
    while (!hooks().contains(type)) type = type->tp_base;
    const Hook& hook = hooks().at(type);
    for (const nb::handle table : hook.tables) {
        const nb::error_scope pending;
        const nb::object id = nb::steal(PyLong_FromVoidPtr(instance));
        if (!id.is_valid() || PyDict_DelItem(table.ptr(), id.ptr()) != 0) PyErr_Clear();
    }
    hook.original(instance);
}

PyTypeObject* typeIn(const nb::type_object& object) { return reinterpret_cast<PyTypeObject*>(object.ptr()); }

}  // namespace

void bindTypeHooks(nb::module_& module) {
    module.def("make_mutable",
               [](const nb::type_object& type) { typeIn(type)->tp_flags &= ~Py_TPFLAGS_IMMUTABLETYPE; });
    module.def("forget_when_dropped", [](const nb::type_object& object, const nb::list& tables) {
        PyTypeObject* const type = typeIn(object);
        if (type->tp_dealloc == deallocate) return;
        hooks().emplace(type, Hook{type->tp_dealloc, tables});
        type->tp_dealloc = deallocate;
    });
}

}  // namespace cv::dnn_cuda::python
