// Appends a record of `printf` to the launch's buffer, in the layout of `weft_abi::printf`.
#include "builtin.h"

typedef struct {
    ulong used, capacity;
} printf_header;

enum { KIND_INTEGER = 0, KIND_TEXT = 3, KIND_POINTER = 0xff };

INLINE ulong make_tag(ulong kind, ulong width, ulong count) { return kind | width << 8 | count << 32; }
INLINE uint data_words(ulong tag) { return ((tag >> 8 & 0xff) * (tag >> 32) + 7) / 8; }

// Whether `format` takes its argument number `wanted`, counted from 1, as a string.
static bool takes_string(const generic char *format, uint wanted) {
    uint argument = 0;
    for (bool converting = false; *format; format++) {
        char c = *format;
        if (c == '%') {
            converting = !converting;
        } else if (converting) {
            bool is_letter = (c | 32) >= 'a' && (c | 32) <= 'z';
            bool is_modifier = c == 'h' || c == 'l' || c == 'v' || c == 'z' || c == 't' || c == 'j' || c == 'L';
            converting = !is_letter || is_modifier;
            if ((!converting || c == '*') && ++argument == wanted) return c == 's';
        }
    }
    return false;
}

// Copies the items to `to`, if that is not null, with strings in place of their addresses. Gives the words they take.
static ulong copy_items(global ulong *to, const generic char *format, const private ulong *items, uint words) {
    ulong size = 0;
    for (uint at = 0, argument = 0; at < words; argument++) {
        ulong tag = items[at++];
        uint data = data_words(tag);
        const generic uchar *bytes = (const private uchar *)(items + at);
        uint length = data * 8;
        if ((tag & 0xff) == KIND_POINTER) {
            tag = make_tag(KIND_INTEGER, 8, 1);
            if (items[at] != 0 && (argument == 0 || takes_string(format, argument))) {
                bytes = (const generic uchar *)items[at];
                for (length = 0; bytes[length];) length++;
                tag = make_tag(KIND_TEXT, 1, length);
            }
        }
        if (to) {
            to[size] = tag;
            // Volatile, or the loop would become a call of `memcpy`.
            for (uint i = 0; i < length; i++) ((volatile global uchar *)(to + size + 1))[i] = bytes[i];
        }
        size += 1 + data_words(tag);
        at += data;
    }
    return size;
}

static __attribute__((noinline)) int append(global printf_header *buffer, const generic char *format,
                                            const private ulong *items, uint words) {
    ulong size = 8 + 8 * copy_items(0, format, items, words);
    ulong start = __scoped_atomic_fetch_add(&buffer->used, size, __ATOMIC_RELAXED, __MEMORY_SCOPE_DEVICE);
    if (start >= buffer->capacity) return -1;
    global ulong *record = (global ulong *)(buffer + 1) + start / 8;
    bool fits = size <= buffer->capacity - start;
    record[0] = fits ? size : 0;
    if (fits) copy_items(record + 1, format, items, words);
    return fits ? 0 : -1;
}

// `items` are the format and the arguments, as the compiler's `lower/printf.rs` lays them out.
EXPORT int __weft_printf(const generic char *format, const private ulong *items, uint words) {
    return append((global printf_header *)__weft_printf_buffer(), format, items, words);
}
