// Stops a busy thread of this process at a chosen kind of instruction, and writes every thread with the stack
// that RtlVirtualUnwind finds, as the records that scripts/fixtures/capture.py reads.
#include <windows.h>

#include <psapi.h>
#include <tlhelp32.h>
#include <winternl.h>

// The order of PLACES in workload.py.
enum Place { BODY, ENTRY, PROLOG, EPILOG, TAIL_CALL, CHAINED, LEAF };

enum Record { DUMP = 0, MODULE = 1, THREAD = 3, REGISTERS = 4, WALK = 5, MEMORY = 9 };

enum { MAX_THREADS = 32, MAX_MODULES = 128, MAX_FRAMES = 1024, MAX_TRIES = 200000 };

struct Request {
    DWORD busy;
    enum Place place;
    const char *name;
};

static HANDLE file;

static void write_record(enum Record record, const void *head, DWORD head_size, const void *body, DWORD size) {
    DWORD header[] = {record, head_size + size}, written;
    WriteFile(file, header, sizeof header, &written, NULL);
    if (head_size) WriteFile(file, head, head_size, &written, NULL);
    if (size) WriteFile(file, body, size, &written, NULL);
}

static void write_at(enum Record record, DWORD64 number, const void *body, DWORD size) {
    write_record(record, &number, sizeof number, body, size);
}

// The length of the `pop` of a non-volatile register at `code`, or 0.
static int pop_length(const BYTE *code) {
    if (code[0] == 0x41 && code[1] >= 0x5C && code[1] <= 0x5F) return 2;
    return code[0] == 0x5B || (code[0] >= 0x5D && code[0] <= 0x5F);
}

static enum Place place_of(DWORD64 address) {
    DWORD64 base;
    RUNTIME_FUNCTION *function = RtlLookupFunctionEntry(address, &base, NULL);
    if (!function) return LEAF;
    const BYTE *info = (BYTE *)base + function->UnwindData;
    const BYTE *code = (BYTE *)address;
    DWORD64 offset = address - base - function->BeginAddress;
    BOOL chained = (info[0] >> 3) & UNW_FLAG_CHAININFO;
    if (!chained && offset == 0) return ENTRY;
    if (offset < info[1]) return PROLOG;
    while (pop_length(code)) code += pop_length(code);
    if (code[0] == 0xC3) return EPILOG;
    if (code != (BYTE *)address) return TAIL_CALL;
    return chained ? CHAINED : BODY;
}

// Wine's RtlVirtualUnwind does not know epilogs that end in a jump, nor those of chained records.
// Running their pops leaves the return address on top of the stack, as the processor would.
static void run_epilog(CONTEXT *context) {
    DWORD64 *registers = &context->Rax;
    for (const BYTE *code = (BYTE *)context->Rip; pop_length(code); code += pop_length(code)) {
        registers[pop_length(code) == 2 ? 8 + (code[1] & 7) : code[0] & 7] = *(DWORD64 *)context->Rsp;
        context->Rsp += 8;
    }
}

static void write_walk(CONTEXT context) {
    DWORD64 frames[MAX_FRAMES];
    enum Place place = place_of(context.Rip);
    int depth = 0;
    for (; context.Rip && depth < MAX_FRAMES; depth++) {
        frames[depth] = context.Rip;
        DWORD64 base, frame;
        void *data;
        RUNTIME_FUNCTION *function = RtlLookupFunctionEntry(context.Rip, &base, NULL);
        if (depth == 0 && (place == EPILOG || place == TAIL_CALL)) {
            run_epilog(&context);
            function = NULL;
        }
        if (function) {
            RtlVirtualUnwind(UNW_FLAG_NHANDLER, base, context.Rip, function, &context, &data, &frame, NULL);
        } else {
            context.Rip = *(DWORD64 *)context.Rsp;
            context.Rsp += 8;
        }
    }
    write_record(WALK, frames, depth * sizeof *frames, NULL, 0);
}

static void write_thread(DWORD id) {
    HANDLE thread = OpenThread(THREAD_ALL_ACCESS, FALSE, id);
    CONTEXT context = {.ContextFlags = CONTEXT_ALL};
    NT_TIB *basic_information[6];  // The second word is the thread's block.
    SuspendThread(thread);
    GetThreadContext(thread, &context);
    NtQueryInformationThread(thread, ThreadBasicInformation, basic_information, sizeof basic_information, NULL);
    NT_TIB *block = basic_information[1];
    DWORD64 facts[5] = {id, (DWORD64)block, (DWORD64)block->StackBase};
    write_record(THREAD, facts, sizeof facts, NULL, 0);
    write_record(REGISTERS, &context, sizeof context, NULL, 0);
    write_walk(context);
    write_at(MEMORY, context.Rip - 128, (BYTE *)context.Rip - 128, 256);
    write_at(MEMORY, context.Rsp, (BYTE *)context.Rsp, (DWORD64)block->StackBase - context.Rsp);
    ResumeThread(thread);
    CloseHandle(thread);
}

static void write_modules(void) {
    HMODULE modules[MAX_MODULES];
    DWORD size;
    EnumProcessModules(GetCurrentProcess(), modules, sizeof modules, &size);
    for (DWORD i = 0; i < size / sizeof *modules; i++) {
        char path[MAX_PATH];
        write_at(MODULE, (DWORD64)modules[i], path, GetModuleFileNameA(modules[i], path, sizeof path));
    }
}

static BOOL write_busy_thread(DWORD id, enum Place place) {
    HANDLE thread = OpenThread(THREAD_ALL_ACCESS, FALSE, id);
    MODULEINFO interpreter;
    GetModuleInformation(GetCurrentProcess(), GetModuleHandleW(L"python312.dll"), &interpreter, sizeof interpreter);
    BOOL found = FALSE;
    for (int tries = 0; !found && tries < MAX_TRIES; tries++) {
        CONTEXT context = {.ContextFlags = CONTEXT_FULL};
        Sleep(1);
        SuspendThread(thread);
        GetThreadContext(thread, &context);
        found = context.Rip - (DWORD64)interpreter.lpBaseOfDll < interpreter.SizeOfImage &&
                place_of(context.Rip) == place;
        if (found) write_thread(id);
        ResumeThread(thread);
    }
    CloseHandle(thread);
    return found;
}

static DWORD WINAPI write_sample(void *argument) {
    struct Request *request = argument;
    Sleep(20);  // Lets the caller reach its wait.
    HANDLE snapshot = CreateToolhelp32Snapshot(TH32CS_SNAPTHREAD, 0);
    THREADENTRY32 entry = {.dwSize = sizeof entry};
    for (BOOL more = Thread32First(snapshot, &entry); more; more = Thread32Next(snapshot, &entry)) {
        DWORD id = entry.th32ThreadID;
        if (entry.th32OwnerProcessID == GetCurrentProcessId() && id != GetCurrentThreadId() && id != request->busy)
            write_thread(id);
    }
    CloseHandle(snapshot);
    if (!write_busy_thread(request->busy, request->place)) return FALSE;
    write_modules();
    write_at(DUMP, GetCurrentProcessId(), request->name, strlen(request->name));
    return TRUE;
}

// Adds one capture to capture.bin. The busy thread comes last in it.
__declspec(dllexport) DWORD sample(DWORD busy, enum Place place, const char *name) {
    if (!file) file = CreateFileW(L"capture.bin", GENERIC_WRITE, 0, NULL, CREATE_ALWAYS, 0, NULL);
    struct Request request = {busy, place, name};
    HANDLE writer = CreateThread(NULL, 0, write_sample, &request, 0, NULL);
    DWORD written;
    WaitForSingleObject(writer, INFINITE);
    GetExitCodeThread(writer, &written);
    CloseHandle(writer);
    return written;
}
