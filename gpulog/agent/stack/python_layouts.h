// Where CPython keeps what a stack is made of, in bytes from the start of each struct. The numbers hold for ordinary
// builds on x86-64 and arm64. test/agent checks every one against the headers of each version.
#ifndef GPULOG_STACK_PYTHON_LAYOUTS_H
#define GPULOG_STACK_PYTHON_LAYOUTS_H

#include <stdint.h>

// What differs between versions. A field that a version lacks is 0.
struct gl_python_layout {
  uint8_t minor;  // of the version

  uint16_t thread_serial;  // a number that no other thread state has had
  uint8_t thread_frame;    // the innermost frame, or in 3.11 and 3.12 a struct that points to it
  uint8_t cframe_frame;    // in that struct

  uint8_t frame_previous;
  uint8_t frame_code;
  uint8_t frame_instruction;  // an address, or in 3.10 an index
  uint8_t frame_owner;

  uint8_t code_version;  // a number that no other code object has had
  uint8_t code_first_line;
  uint8_t code_file;
  uint8_t code_name;  // the qualified one, except in 3.10
  uint8_t code_lines;
  uint8_t code_first_traceable;  // the index of the instruction that ends a frame's set-up
  uint8_t code_bytes;            // the size of the struct, which from 3.11 the instructions follow

  uint8_t ascii_text;  // the characters of a compact string that is all ASCII
  uint8_t wide_text;   // those of any other compact string, or the pointer to those of one that is not compact

  // In the table of offsets that Python publishes for debuggers.
  uint16_t debug_thread_frame;
  uint16_t debug_frame_previous;  // the frame's code and instruction follow
  uint16_t debug_code_file;
};

// clang-format off
static const struct gl_python_layout gl_python_layouts[] = {
    {.minor = 10, .thread_serial = 256, .thread_frame = 24,
     .frame_previous = 24, .frame_code = 32, .frame_instruction = 96,
     .code_first_line = 40, .code_file = 104, .code_name = 112, .code_lines = 120, .code_bytes = 176,
     .ascii_text = 48, .wide_text = 72},
    {.minor = 11, .thread_serial = 240, .thread_frame = 56, .cframe_frame = 8,
     .frame_previous = 48, .frame_code = 32, .frame_instruction = 56, .frame_owner = 69,
     .code_first_line = 72, .code_file = 112, .code_name = 128, .code_lines = 136,
     .code_first_traceable = 168, .code_bytes = 184,
     .ascii_text = 48, .wide_text = 72},
    {.minor = 12, .thread_serial = 224, .thread_frame = 56, .cframe_frame = 0,
     .frame_previous = 8, .frame_code = 0, .frame_instruction = 56, .frame_owner = 70,
     .code_version = 92, .code_first_line = 68, .code_file = 112, .code_name = 128, .code_lines = 136,
     .code_first_traceable = 176, .code_bytes = 192,
     .ascii_text = 40, .wide_text = 56},
    {.minor = 13, .thread_serial = 224, .thread_frame = 72,
     .frame_previous = 8, .frame_code = 0, .frame_instruction = 56, .frame_owner = 70,
     .code_version = 92, .code_first_line = 68, .code_file = 112, .code_name = 128, .code_lines = 136,
     .code_first_traceable = 184, .code_bytes = 200,
     .ascii_text = 40, .wide_text = 56,
     .debug_thread_frame = 184, .debug_frame_previous = 232, .debug_code_file = 280},
    {.minor = 14, .thread_serial = 224, .thread_frame = 72,
     .frame_previous = 8, .frame_code = 0, .frame_instruction = 56, .frame_owner = 74,
     .code_version = 92, .code_first_line = 68, .code_file = 112, .code_name = 128, .code_lines = 136,
     .code_first_traceable = 192, .code_bytes = 208,
     .ascii_text = 40, .wide_text = 56,
     .debug_thread_frame = 208, .debug_frame_previous = 256, .debug_code_file = 320},
};
// clang-format on

// What all versions share.
enum {
  GL_PY_OBJECT_TYPE = 8,
  GL_PY_OBJECT_SIZE = 16,  // the length of a string, of bytes, of a tuple, or from 3.11 of code
  GL_PY_BYTES_DATA = 32,
  GL_PY_INSTRUCTION_BYTES = 2,

  GL_PY_TYPE_BASIC_SIZE = 32,
  GL_PY_TYPE_FLAGS = 168,
  GL_PY_IS_HEAP_TYPE = 1 << 9,
  GL_PY_IS_BYTES = 1 << 27,
  GL_PY_IS_STRING = 1 << 28,

  GL_PY_STRING_STATE = 32,
  GL_PY_STRING_WIDTH_SHIFT = 2,  // of three bits, which give the bytes in a character
  GL_PY_STRING_COMPACT = 1 << 5,
  GL_PY_STRING_ASCII = 1 << 6,

  GL_PY_OWNED_BY_GENERATOR = 1,
  GL_PY_OWNED_BY_INTERPRETER = 3,  // this owner and those above it mark an entry from C, which runs no code
  GL_PY_REFERENCE_TAG = 1,         // in 3.14, the bit of a frame's code that is no part of the address

  GL_PY_DEBUG_FREE_THREADED = 16,
};

// What leads from a frame to the class of its method in 3.10.
enum {
  GL_PY310_FRAME_LOCALS = 352,
  GL_PY310_CODE_ARGUMENT_COUNT = 16,
  GL_PY310_CODE_LOCAL_COUNT = 28,
  GL_PY310_CODE_LOCAL_NAMES = 72,
  GL_PY310_CODE_CELL_NAMES = 88,
  GL_PY310_CELL_CONTENT = 16,
  GL_PY310_TUPLE_ITEMS = 24,
  GL_PY310_FUNCTION_CODE = 48,
  GL_PY310_TYPE_DICT = 264,
  GL_PY310_TYPE_MRO = 344,
  GL_PY310_TYPE_QUALIFIED_NAME = 864,
  GL_PY310_DICT_KEYS = 32,
};

#endif
