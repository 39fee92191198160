// Stacks, and switching between them.
#pragma once

#include <sys/mman.h>
#include <unistd.h>

#include <cstdint>
#include <vector>

#if !defined(__x86_64__) || defined(WAVECHECK_PORTABLE_FIBERS)
#define WAVECHECK_UCONTEXT
#include <ucontext.h>
#endif

namespace wavecheck::sim {

// More than any AMD target gives a lane. Only the pages that are used take memory.
constexpr size_t STACK_BYTES = 512 << 10;

#ifdef WAVECHECK_UCONTEXT

struct Context {
    ucontext_t state;

    void prepare(char* stack, size_t bytes, void (*main)()) {
        getcontext(&state);
        state.uc_stack.ss_sp = stack;
        state.uc_stack.ss_size = bytes;
        state.uc_link = nullptr;
        makecontext(&state, main, 0);
    }

    void switch_to(Context& next) { swapcontext(&state, &next.state); }
};

#else

extern "C" void wavecheck_switch(void** save, void* load);
asm(R"(
    .pushsection .text
    .globl wavecheck_switch
    .hidden wavecheck_switch
    .type wavecheck_switch, @function
wavecheck_switch:
    push %rbp; push %rbx; push %r12; push %r13; push %r14; push %r15
    mov %rsp, (%rdi)
    mov %rsi, %rsp
    pop %r15; pop %r14; pop %r13; pop %r12; pop %rbx; pop %rbp
    ret
    .popsection
)");

struct Context {
    void* top;

    // Lays out six saved registers, `main` to return into, and the slot of its own return address.
    void prepare(char* stack, size_t bytes, void (*main)()) {
        auto* words = reinterpret_cast<void**>(stack + bytes) - 8;
        words[6] = reinterpret_cast<void*>(main);
        words[7] = nullptr;
        top = words;
    }

    void switch_to(Context& next) { wavecheck_switch(&top, next.top); }
};

#endif

class Stacks {
    // Each guard page splits a mapping, and the kernel limits how many a process has.
    static constexpr size_t GUARDED = 4096;
    std::vector<char*> all, spare;

public:
    // Returns null when out of memory.
    char* take() {
        if (spare.empty()) return map();
        char* stack = spare.back();
        spare.pop_back();
        return stack;
    }

    void give_back(char* stack) { spare.push_back(stack); }
    void reclaim_all() { spare.assign(all.rbegin(), all.rend()); }

private:
    __attribute__((noinline)) char* map() {
        const size_t page = sysconf(_SC_PAGESIZE), bytes = STACK_BYTES + 2 * page;
        void* mapping = mmap(nullptr, bytes, PROT_READ | PROT_WRITE,
                             MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_STACK, -1, 0);
        if (mapping == MAP_FAILED) return nullptr;
        if (all.size() < GUARDED) mprotect(mapping, page, PROT_NONE);
        // Staggered, or the tops of all stacks would share a few cache sets.
        all.push_back(static_cast<char*>(mapping) + page + all.size() * 320 % 4096);
        return all.back();
    }
};

}  // namespace wavecheck::sim
