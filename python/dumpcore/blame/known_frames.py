"""Code in which a crash surfaces without being at fault.

Patterns are separated by white space and ignore letter case. `*` stands for any text. Functions are matched
by their plain names (`names.plain_name`), in which `_` also stands for a space.
"""

SKIP_MODULES = {
    "Windows": """
        ntdll.dll kernel32.dll kernelbase.dll user32.dll win32u.dll gdi32.dll gdi32full.dll advapi32.dll
        sechost.dll rpcrt4.dll combase.dll ole32.dll oleaut32.dll shell32.dll shcore.dll shlwapi.dll
        ws2_32.dll mswsock.dll winmm.dll imm32.dll msctf.dll uxtheme.dll comctl32.dll bcrypt.dll
        bcryptprimitives.dll crypt32.dll apphelp.dll verifier.dll vrfcore.dll vfbasics.dll wow64*.dll
        dbghelp.dll dbgcore.dll faultrep.dll wer.dll dxgi.dll d3d9.dll d3d11.dll d3d12.dll d3d12core.dll
        api-ms-win-*
    """,
    "the C++ runtime": """
        ucrtbase.dll ucrtbased.dll msvcrt.dll msvcr* msvcp* vcruntime* concrt* vcomp* libstdc++* libgcc_s*
        libc++* libunwind* libwinpthread* clang_rt.*
    """,
    "an allocator": "mimalloc* tbbmalloc* jemalloc* tcmalloc*",
}

SKIP_FUNCTIONS = {
    "the C++ runtime": """
        abort raise terminate exit _exit _purecall _invoke_watson _invalid_parameter*
        __report_* __raise_securityfailure __security_check_cookie __GSHandlerCheck* __stack_chk_fail
        __chkstk* _chkstk ___chkstk* _alloca_probe* _RTC_* failwithmessage _CxxThrowException
        __CxxFrameHandler* __FrameHandler* __InternalCxxFrameHandler* __C_specific_handler _except_handler*
        _CallSettingFrame* FindHandler __cxa_* __cxxabiv1::* __gxx_* _Unwind_* __clang_call_terminate
        __scrt_* __acrt_* __crt_* __vcrt_* __std_* __stdio_common_* _guard_* __guard_* __asan* __sanitizer*
        RaiseException RaiseFailFastException DebugBreak __debugbreak __fastfail KiUserExceptionDispatch*
        _alldiv _aulldiv _allrem _aullrem __divdi3 __udivdi3 __moddi3 __umoddi3 __terminate __mingw_*
    """,
    "a memory or string routine": """
        memcpy memcpy_* memmove memmove_* memset memset_* memcmp memchr wmemcpy wmemmove wmemset wmemcmp
        __memcpy* __memset* strlen strnlen strcpy strcpy_s strncpy strncpy_s strcat strcat_s strncat strcmp
        strncmp _stricmp _strnicmp strchr strrchr strstr strdup _strdup wcslen wcsnlen wcscpy wcscpy_s
        wcsncpy wcsncpy_s wcscat wcscat_s wcscmp wcsncmp _wcsicmp _wcsnicmp wcschr wcsstr printf fprintf
        sprintf sprintf_s snprintf swprintf swprintf_s vsnprintf vswprintf _vsnprintf* _vsnwprintf*
        _vsprintf* _vswprintf* _vfprintf* qsort bsearch FMemory::* FGenericPlatformMemory::*
        FWindowsPlatformMemory::* FGenericPlatformString::* FMicrosoftPlatformString::* TCString::*
    """,
    "an allocator": """
        malloc calloc realloc free _malloc_* _calloc_* _realloc_* _free_* free_dbg_nolock _aligned_*
        operator_new* operator_delete* _callnewh xmalloc xcalloc xrealloc mi_* _mi_* je_* tc_malloc tc_free
        rpmalloc rpfree dlmalloc dlfree rml::internal::* scalable_* FMalloc* TMalloc* FHeapAllocator::*
        *allocator::allocate *allocator::deallocate *allocator::alloc *allocator::free
        *::`scalar_deleting_destructor' *::`vector_deleting_destructor'
    """,
    "assert or crash reporting": """
        assert _assert _wassert __assert* common_assert_* _CrtDbgReport* _VCrtDbgReport* *assert*fail*
        *assert*handler* *check_fail* *checkfail* *fatal_error* *fatalerror* crashpad::* google_breakpad::*
        crash_reporter::* sentry_* sentry__* logging::LogMessage* logging::CheckError* google::LogMessage*
        absl::log_internal::* base::ImmediateCrash base::debug::* qt_assert* qt_message_fatal qAbort
        QMessageLogger::* core::panicking::* rust_panic* __rust_* core::result::unwrap_failed
        core::option::unwrap_failed core::option::expect_failed
    """,
    "Unreal's reporting": """
        ReportAssert ReportEnsure* ReportGPUCrash ReportHang ReportStall ReportCrash ReportEvent*
        ReportContinuableEvent* NewReportEnsure FDebug::* AssertFailedImpl* CheckVerifyImpl
        DispatchCheckVerify UE::Assert::* UE::Logging::* FOutputDevice* FWindowsErrorOutputDevice::*
        FFeedbackContext* FMsg::* StaticFailDebug* LowLevelFatalErrorHandler FError::*
        FWindowsPlatformMisc::RaiseException FGenericPlatformMisc::RaiseException
        FWindowsPlatformMisc::RequestExit* FWindowsPlatformStackWalk::* FGenericPlatformStackWalk::*
        FWindowsPlatformCrashContext::* FGenericCrashContext::* FCrashReportingThread::*
        FThreadHeartBeat::OnHang FThreadHeartBeat::OnPresentHang TerminateOnGPUCrash *::TerminateOnGPUCrash
        *TerminateOnOutOfMemory *TerminateOnDeviceRemoved *VerifyD3D11* *VerifyD3D12* *VerifyVulkanResult
        CastLogError CastChecked PureCallHandler InvalidParameterHandler AbortHandler
        UE::Core::Private::OnInvalid* OnInvalidArrayNum
    """,
    "a wait": """
        FEventWin::Wait FEvent::Wait FWindowsPlatformProcess::Sleep* FWindowsCriticalSection::*
        FWindowsRWLock::* FScopeLock::* UE::TScopeLock::* Windows::EnterCriticalSection pthread_* _pthread_*
        __pthread_* __gthread_* do_sema_b_wait* sem_wait sem_timedwait nanosleep
    """,
    "a container or smart pointer": """
        std::* stdext::* __gnu_cxx::* eastl::* boost::container::* boost::shared_ptr::* boost::throw_exception
        absl::container_internal::* Microsoft::WRL::ComPtr::* ATL::CComPtr* QList::* QVector::* QHash::*
        QMap::* QString::* QArrayData* TArray::* TArrayView::* TStaticArray::* TBitArray::* TSparseArray*
        TChunkedArray::* TIndirectArray::* TSet::* TMap::* TMapBase::* TSortableMapBase::* TMultiMap::*
        TQueue::* TOptional::* TVariant::* TSharedPtr::* TSharedRef::* TWeakPtr::* TUniquePtr::*
        TDefaultDelete::* TRefCountPtr::* TObjectPtr::* TWeakObjectPtr::* FObjectPtr::* FWeakObjectPtr::*
        SharedPointerInternals::* TSizedHeapAllocator::* TSizedInlineAllocator::*
        TSizedAlignedHeapAllocator::*
        TCheckedPointerIterator::* TIndexedContainerIterator::* FString::* ConstructItems DestructItems
        RelocateConstructItems Invoke TFunction::* TFunctionRef::* UE::Core::Private::Function::*
        *::operator[] *::operator-> *vector::at *array::at *ptr::operator*
    """,
}

# Names that a project gives its own way of stopping. They count only when the program stopped itself, since a
# fault in `Grenade::throw_at` is that function's own.
SKIP_WHEN_RAISED = {
    "the program's own way of stopping": """
        *assert* *fatal* *panic *unreachable* *abort_with* *::abort_* abort_* die die_* fail fail_* *::fail
        *fail_fast* *failfast* *fast_fail* *check_that check verify ensure require expect *::check *::verify
        *::require *_or_die *ordie throw_* *::throw_error *::throw_if* *throwiffailed* *throw_exception*
        *throwexception* *throwerror* raise_* *::raise *::raise_error *report_and_* *out_of_memory*
        *outofmemory* *terminate_handler* crash crash_now *debug_break* *debugbreak* wil::details::*
        winrt::throw_hresult winrt::check_hresult _com_issue_error* _com_raise_error
    """,
}

# The runtime calls a program's handlers from these, so whatever lies above them is not the cause.
HANDLER_CALLERS = {
    *("raise", "terminate", "std::terminate", "__cxxabiv1::__terminate", "__cxa_throw"),
    *("__clang_call_terminate", "_purecall", "_invalid_parameter", "_invalid_parameter_internal"),
}
# What crash reporters' handlers report an abort or an invalid parameter as.
HANDLER_CODES = {"0x40000015", "0xC000000D", "0xC0000417"}

GRAPHICS_DRIVERS = {
    "NVIDIA": "nvwgf2um* nvd3dum* nvoglv* nvldumd* nvgpucomp* nvcuda* nvrtum*",
    "AMD": "atidxx* aticfx* atiumd* atio6axx* atioglxx* amdxc* amdxx* amdvlk*",
    "Intel": "igd* igc32* igc64* igvk* ig*icd32.dll ig*icd64.dll igxelp*",
    "Qualcomm": "qcdx*",
}

# A driver is named by its module alone, since its offsets change with every version.
PREFIX_MODULES = {"a graphics driver": " ".join(GRAPHICS_DRIVERS.values())}
