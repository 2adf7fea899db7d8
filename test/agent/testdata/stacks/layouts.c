// Holds the library's offsets to one Python's own headers. It is only compiled, so it serves for other machines too:
// the optimiser removes each check that passes, and a check that remains is an error.
#define Py_BUILD_CORE 1
#include <Python.h>
#include <frameobject.h>
#include <stddef.h>
#if PY_MINOR_VERSION >= 11
#include <internal/pycore_frame.h>
#include <internal/pycore_runtime.h>
#endif
#if PY_MINOR_VERSION >= 14
#include <internal/pycore_interpframe.h>
#endif

#include "stack/python_layouts.h"

void differs(void) __attribute__((error("the headers say otherwise")));

#define SAME(ours, theirs) \
  if ((ours) != (theirs)) differs()
#define AT(ours, type, field) SAME(ours, offsetof(type, field))
#define LAYOUT gl_python_layouts[PY_MINOR_VERSION - 10]

#define STATE_BITS(...)                         \
  ({                                            \
    const PyASCIIObject string = {__VA_ARGS__}; \
    unsigned char bits;                         \
    __builtin_memcpy(&bits, &string.state, 1);  \
    bits;                                       \
  })

void check_objects(void) {
  SAME(LAYOUT.minor, PY_MINOR_VERSION);
  AT(GL_PY_OBJECT_TYPE, PyObject, ob_type);
  AT(GL_PY_OBJECT_SIZE, PyVarObject, ob_size);
  AT(GL_PY_BYTES_DATA, PyBytesObject, ob_sval);
  AT(GL_PY_TYPE_BASIC_SIZE, PyTypeObject, tp_basicsize);
  AT(GL_PY_TYPE_FLAGS, PyTypeObject, tp_flags);
  SAME(GL_PY_IS_HEAP_TYPE, Py_TPFLAGS_HEAPTYPE);
  SAME(GL_PY_IS_BYTES, Py_TPFLAGS_BYTES_SUBCLASS);
  SAME(GL_PY_IS_STRING, Py_TPFLAGS_UNICODE_SUBCLASS);

  AT(GL_PY_OBJECT_SIZE, PyASCIIObject, length);
  AT(GL_PY_STRING_STATE, PyASCIIObject, state);
  SAME(7 << GL_PY_STRING_WIDTH_SHIFT, STATE_BITS(.state.kind = 7));
  SAME(GL_PY_STRING_COMPACT, STATE_BITS(.state.compact = 1));
  SAME(GL_PY_STRING_ASCII, STATE_BITS(.state.ascii = 1));
  SAME(LAYOUT.ascii_text, sizeof(PyASCIIObject));
  SAME(LAYOUT.wide_text, sizeof(PyCompactUnicodeObject));
  AT(LAYOUT.wide_text, PyUnicodeObject, data);

  AT(LAYOUT.thread_serial, PyThreadState, id);
  SAME(GL_PY_INSTRUCTION_BYTES, sizeof(_Py_CODEUNIT));
  AT(LAYOUT.code_first_line, PyCodeObject, co_firstlineno);
  AT(LAYOUT.code_file, PyCodeObject, co_filename);
  AT(LAYOUT.code_lines, PyCodeObject, co_linetable);
}

#if PY_MINOR_VERSION == 10
void check_frames(void) {
  AT(LAYOUT.thread_frame, PyThreadState, frame);
  AT(LAYOUT.frame_previous, PyFrameObject, f_back);
  AT(LAYOUT.frame_code, PyFrameObject, f_code);
  AT(LAYOUT.frame_instruction, PyFrameObject, f_lasti);
  AT(LAYOUT.code_name, PyCodeObject, co_name);
  SAME(LAYOUT.code_bytes, sizeof(PyCodeObject));

  AT(GL_PY310_FRAME_LOCALS, PyFrameObject, f_localsplus);
  AT(GL_PY310_CODE_ARGUMENT_COUNT, PyCodeObject, co_argcount);
  AT(GL_PY310_CODE_LOCAL_COUNT, PyCodeObject, co_nlocals);
  AT(GL_PY310_CODE_LOCAL_NAMES, PyCodeObject, co_varnames);
  AT(GL_PY310_CODE_CELL_NAMES, PyCodeObject, co_cellvars);
  AT(GL_PY310_CELL_CONTENT, PyCellObject, ob_ref);
  AT(GL_PY310_TUPLE_ITEMS, PyTupleObject, ob_item);
  AT(GL_PY310_FUNCTION_CODE, PyFunctionObject, func_code);
  AT(GL_PY310_TYPE_DICT, PyTypeObject, tp_dict);
  AT(GL_PY310_TYPE_MRO, PyTypeObject, tp_mro);
  AT(GL_PY310_TYPE_QUALIFIED_NAME, PyHeapTypeObject, ht_qualname);
  AT(GL_PY310_DICT_KEYS, PyDictObject, ma_keys);
}
#else
void check_frames(void) {
  AT(LAYOUT.frame_previous, _PyInterpreterFrame, previous);
  AT(LAYOUT.frame_owner, _PyInterpreterFrame, owner);
  SAME(GL_PY_OWNED_BY_GENERATOR, FRAME_OWNED_BY_GENERATOR + 0);
  AT(LAYOUT.code_name, PyCodeObject, co_qualname);
  AT(LAYOUT.code_first_traceable, PyCodeObject, _co_firsttraceable);
  AT(LAYOUT.code_bytes, PyCodeObject, co_code_adaptive);
#if PY_MINOR_VERSION >= 12
  AT(LAYOUT.code_version, PyCodeObject, co_version);
#endif

#if PY_MINOR_VERSION <= 12
  AT(LAYOUT.thread_frame, PyThreadState, cframe);
  AT(LAYOUT.cframe_frame, _PyCFrame, current_frame);
  AT(LAYOUT.frame_code, _PyInterpreterFrame, f_code);
  AT(LAYOUT.frame_instruction, _PyInterpreterFrame, prev_instr);
#else
  AT(LAYOUT.thread_frame, PyThreadState, current_frame);
  AT(LAYOUT.frame_code, _PyInterpreterFrame, f_executable);
  AT(LAYOUT.frame_instruction, _PyInterpreterFrame, instr_ptr);

  AT(0, _PyRuntimeState, debug_offsets.cookie);
  AT(GL_PY_DEBUG_FREE_THREADED, _Py_DebugOffsets, free_threaded);
  AT(LAYOUT.debug_thread_frame, _Py_DebugOffsets, thread_state.current_frame);
  AT(LAYOUT.debug_frame_previous, _Py_DebugOffsets, interpreter_frame.previous);
  AT(LAYOUT.debug_frame_previous + 8, _Py_DebugOffsets, interpreter_frame.executable);
  AT(LAYOUT.debug_frame_previous + 16, _Py_DebugOffsets, interpreter_frame.instr_ptr);
  AT(LAYOUT.debug_code_file, _Py_DebugOffsets, code_object.filename);
#endif

#if PY_MINOR_VERSION >= 14
  SAME(GL_PY_OWNED_BY_INTERPRETER, FRAME_OWNED_BY_INTERPRETER + 0);
  SAME(GL_PY_REFERENCE_TAG, Py_TAG_REFCNT);
#elif PY_MINOR_VERSION >= 12
  SAME(GL_PY_OWNED_BY_INTERPRETER, FRAME_OWNED_BY_CSTACK + 0);
#endif
}
#endif
