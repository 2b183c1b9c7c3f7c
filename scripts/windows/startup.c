// What Microsoft's start-up code gives a DLL, for linking Rust's MSVC target without Visual Studio.
typedef void (*Initialiser)(void);
typedef void (*TlsCallback)(void *, unsigned long, void *);

enum { PROCESS_ATTACH = 1 };

// The linker sorts sections by the name after `$`, so each pair brackets everyone else's entries.
__attribute__((section(".CRT$XCA"))) const Initialiser first_initialiser = 0;
__attribute__((section(".CRT$XCZ"))) const Initialiser last_initialiser = 0;
__attribute__((section(".CRT$XLA"))) const TlsCallback first_callback = 0;
__attribute__((section(".CRT$XLZ"))) const TlsCallback last_callback = 0;
__attribute__((section(".tls"))) char tls_start = 0;
__attribute__((section(".tls$ZZZ"))) char tls_end = 0;

unsigned long _tls_index;
int _fltused;
const void *type_info_vtable[1] __asm__("??_7type_info@@6B@") = {0};

// IMAGE_TLS_DIRECTORY64
const struct {
    const void *start, *end, *index, *callbacks;
    unsigned long zero_fill, characteristics;
} _tls_used = {&tls_start, &tls_end, &_tls_index, &first_callback + 1, 0, 0};

__asm__(".text\n.globl __chkstk\n__chkstk: jmp ___chkstk_ms");
// MinGW's import library has only the pointers to these.
__asm__(".text\n.globl pow\npow: jmp *__imp_pow(%rip)\n.globl powf\npowf: jmp *__imp_powf(%rip)");

// A DLL's handlers run when it is unloaded, and Python never unloads an extension.
int atexit(void (*handler)(void)) { return 0; }

int _DllMainCRTStartup(void *module, unsigned long reason, void *reserved) {
    if (reason == PROCESS_ATTACH)
        for (const Initialiser *each = &first_initialiser; each < &last_initialiser; each++)
            if (*each) (*each)();
    return 1;
}
