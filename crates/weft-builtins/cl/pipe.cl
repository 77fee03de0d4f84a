// Pipes. Clang turns each pipe function into one of these, and adds the packet's size and alignment.
//
// A reservation first takes packets from the count of available ones, then draws their places in the ring; neither
// step is repeated under contention. Commits come in any order, so a kernel that runs beside one at the other end
// may draw a place whose commit is still under way. It waits on that place's state, which counts its commits.
#include "builtin.h"

typedef enum { WRITE, READ } pipe_end;

// `weft_abi::pipe::PipeHeader`, and the states after it.
typedef global struct {
    atomic_ulong reserved[2];
    atomic_long available[2];
    ulong packets_offset;
    uint packet_size, capacity;
    atomic_uint states[];
} *pipe_handle;

// A `reserve_id_t`: the first place in the low half, and the number of packets in the high one.
typedef private void *reservation;
#define NO_RESERVATION ((reservation)ULONG_MAX)

#define RELAXED memory_order_relaxed, memory_scope_device

INLINE bool take_available(global atomic_long *available, long count) {
    for (;;) {
        // A negative count is about to be given back.
        long seen = atomic_load_explicit(available, RELAXED);
        if (seen >= 0 && seen < count) return false;
        if (seen < 0) continue;
        if (atomic_fetch_sub_explicit(available, count, RELAXED) >= count) return true;
        atomic_fetch_add_explicit(available, count, RELAXED);
    }
}

INLINE uint place_of(pipe_handle p, reservation id, uint index) {
    ulong place = (ulong)(uint)(ulong)id + index;
    return place < p->capacity ? place : place - p->capacity;
}

INLINE uint size_of(reservation id) { return id == NO_RESERVATION ? 0 : (ulong)id >> 32; }

INLINE reservation reserve(pipe_handle p, pipe_end end, uint count) {
    if (!take_available(&p->available[end], count)) return NO_RESERVATION;
    ulong ticket = atomic_fetch_add_explicit(&p->reserved[end], (ulong)count, RELAXED);
    uint lap = ticket / p->capacity, first = ticket % p->capacity;
    reservation id = (reservation)((ulong)count << 32 | first);
    for (uint i = 0; i < count;) {
        uint place = place_of(p, id, i), turn = 2 * (lap + (place < first)) + end;
        i += atomic_load_explicit(&p->states[place], memory_order_acquire, memory_scope_device) == turn;
    }
    return id;
}

INLINE void commit(pipe_handle p, pipe_end end, reservation id) {
    for (uint i = 0; i < size_of(id); i++)
        atomic_fetch_add_explicit(&p->states[place_of(p, id, i)], 1u, memory_order_release, memory_scope_device);
    atomic_fetch_add_explicit(&p->available[!end], (long)size_of(id), RELAXED);
}

INLINE int transfer(pipe_handle p, pipe_end end, reservation id, uint index, generic void *data, uint size) {
    if (index >= size_of(id) || size > p->packet_size) return -1;
    global uchar *packet = (global uchar *)p + p->packets_offset + (ulong)place_of(p, id, index) * p->packet_size;
    if (end == READ)
        __builtin_memcpy(data, packet, size);
    else
        __builtin_memcpy(packet, data, size);
    return 0;
}

#define PIPE_END(VERB, END, ACCESS) \
    EXPORT int __##VERB##_pipe_2(pipe_handle p, generic void *data, uint size, uint align) { \
        if (size > p->packet_size) return -1; \
        reservation id = reserve(p, END, 1); \
        if (transfer(p, END, id, 0, data, size)) return -1; \
        commit(p, END, id); \
        return 0; \
    } \
    EXPORT int __##VERB##_pipe_4(pipe_handle p, reservation id, uint index, generic void *data, uint size, uint align) { \
        return transfer(p, END, id, index, data, size); \
    } \
    EXPORT reservation __reserve_##VERB##_pipe(pipe_handle p, uint count, uint size, uint align) { \
        return reserve(p, END, count); \
    } \
    EXPORT void __commit_##VERB##_pipe(pipe_handle p, reservation id, uint size, uint align) { commit(p, END, id); } \
    EXPORT uint __get_pipe_num_packets_##ACCESS(pipe_handle p, uint size, uint align) { \
        return max(atomic_load_explicit(&p->available[READ], RELAXED), 0L); \
    } \
    EXPORT uint __get_pipe_max_packets_##ACCESS(pipe_handle p, uint size, uint align) { return p->capacity; } \
    GROUP_END(work_group, get_local_linear_id(), VERB, END) \
    GROUP_END(sub_group, get_sub_group_local_id(), VERB, END)

// The first work-item acts for the group.
#define GROUP_END(GROUP, INDEX, VERB, END) \
    EXPORT reservation __##GROUP##_reserve_##VERB##_pipe(pipe_handle p, uint count, uint size, uint align) { \
        reservation id = INDEX == 0 ? reserve(p, END, count) : NO_RESERVATION; \
        GROUP##_barrier(CLK_GLOBAL_MEM_FENCE); \
        return (reservation)GROUP##_broadcast((ulong)id, 0); \
    } \
    EXPORT void __##GROUP##_commit_##VERB##_pipe(pipe_handle p, reservation id, uint size, uint align) { \
        GROUP##_barrier(CLK_GLOBAL_MEM_FENCE); \
        if (INDEX == 0) commit(p, END, id); \
    }

PIPE_END(write, WRITE, wo)
PIPE_END(read, READ, ro)

BUILTIN bool is_valid_reserve_id(reserve_id_t id) { return __builtin_astype(id, reservation) != NO_RESERVATION; }
