// The types that cross between Rust and C++. `src/shim.rs` declares the other side.
#pragma once

#include <llvm/Support/raw_ostream.h>

struct Bytes {
    const char *data;
    size_t size;

    static Bytes of(llvm::StringRef text) { return {text.data(), text.size()}; }
    llvm::StringRef text() const { return {data, size}; }
};

// Where output goes.
struct Sink {
    void *state;
    void (*write)(void *state, Bytes bytes);
};

class SinkStream final : public llvm::raw_ostream {
    Sink sink;
    uint64_t written = 0;

    void write_impl(const char *data, size_t size) override {
        sink.write(sink.state, {data, size});
        written += size;
    }
    uint64_t current_pos() const override { return written; }

public:
    explicit SinkStream(Sink sink) : raw_ostream(/*unbuffered=*/true), sink(sink) {}
};
