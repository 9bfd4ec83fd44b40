/* Closes three gaps in Wine 8, in the test prefix alone. It is no part of Delegator.
 *
 * It is installed as bcryptprimitives.dll, which Wine 8 lacks and which Delegator, Codex and Claude all
 * import. As it loads, it points the program's own imports of three other functions at the ones here. */
#include <windows.h>
#include <ntsecapi.h>

/* Rust's standard library draws its random numbers from this. */
__declspec(dllexport) BOOL WINAPI ProcessPrng(PBYTE bytes, SIZE_T length) {
    return RtlGenRandom(bytes, (ULONG)length);
}

/* Wine gives the wrong error for a range that is not locked, and Codex then exits with "Lock violation". */
static BOOL with_windows_error(BOOL unlocked) {
    if (!unlocked && GetLastError() == ERROR_LOCK_VIOLATION) SetLastError(ERROR_NOT_LOCKED);
    return unlocked;
}

static BOOL WINAPI unlock_file(HANDLE file, DWORD low, DWORD high, DWORD count_low, DWORD count_high) {
    return with_windows_error(UnlockFile(file, low, high, count_low, count_high));
}

static BOOL WINAPI unlock_file_ex(HANDLE file, DWORD reserved, DWORD low, DWORD high, LPOVERLAPPED place) {
    return with_windows_error(UnlockFileEx(file, reserved, low, high, place));
}

/* Wine has no such function, and Claude aborts. */
static DWORD WINAPI discard_virtual_memory(PVOID start, SIZE_T length) {
    VirtualAlloc(start, length, MEM_RESET, PAGE_NOACCESS);
    return ERROR_SUCCESS;
}

static ULONG_PTR stand_in_for(const char *name) {
    if (!lstrcmpA(name, "UnlockFile")) return (ULONG_PTR)unlock_file;
    if (!lstrcmpA(name, "UnlockFileEx")) return (ULONG_PTR)unlock_file_ex;
    if (!lstrcmpA(name, "DiscardVirtualMemory")) return (ULONG_PTR)discard_virtual_memory;
    return 0;
}

BOOL WINAPI DllMain(HINSTANCE self, DWORD reason, LPVOID reserved) {
    (void)self, (void)reserved;
    if (reason != DLL_PROCESS_ATTACH) return TRUE;
    BYTE *program = (BYTE *)GetModuleHandleW(NULL);
    IMAGE_NT_HEADERS *headers = (IMAGE_NT_HEADERS *)(program + ((IMAGE_DOS_HEADER *)program)->e_lfanew);
    DWORD imports = headers->OptionalHeader.DataDirectory[IMAGE_DIRECTORY_ENTRY_IMPORT].VirtualAddress;
    if (!imports) return TRUE;
    for (IMAGE_IMPORT_DESCRIPTOR *dll = (IMAGE_IMPORT_DESCRIPTOR *)(program + imports); dll->Name; dll++) {
        IMAGE_THUNK_DATA *name = (IMAGE_THUNK_DATA *)(program + dll->OriginalFirstThunk);
        IMAGE_THUNK_DATA *slot = (IMAGE_THUNK_DATA *)(program + dll->FirstThunk);
        for (; dll->OriginalFirstThunk && name->u1.AddressOfData; name++, slot++) {
            if (IMAGE_SNAP_BY_ORDINAL(name->u1.Ordinal)) continue;
            IMAGE_IMPORT_BY_NAME *import = (IMAGE_IMPORT_BY_NAME *)(program + name->u1.AddressOfData);
            ULONG_PTR stand_in = stand_in_for((const char *)import->Name);
            DWORD protection;
            if (stand_in && VirtualProtect(slot, sizeof *slot, PAGE_READWRITE, &protection)) {
                slot->u1.Function = stand_in;
                VirtualProtect(slot, sizeof *slot, protection, &protection);
            }
        }
    }
    return TRUE;
}
