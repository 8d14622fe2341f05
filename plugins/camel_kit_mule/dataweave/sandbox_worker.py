"""`python sandbox_worker.py PACKAGE_DIRECTORY` runs DataWeave scripts, one for each line of JSON on standard input.

This file is run as a script in isolated mode, so it uses only the standard library and the `dataweave` package.
"""

import ctypes
import faulthandler
import importlib
import json
import platform
import struct
import sys
import threading

RESPONSE_PREFIX = "camel-kit-response "
ORPHAN_TIMEOUT_SECONDS = 120  # ends a script whose parent process no longer exists to enforce its timeout

_STACK_BYTES = 16 << 20
# Opens the random device, which the engine keeps open, before files become inaccessible.
_WARM_UP_SCRIPT = "output json --- [uuid(), random(), now()]"
_MACOS_PROFILE = b"(version 1)(allow default)(deny network*)(deny process-exec)(deny file-read-data file-write*)"
# By machine: its audit architecture, the number of `seccomp`, and the numbers of the denied system calls, which are
# socket, connect, execve, execveat, openat, openat2, open_by_handle_at and io_uring_setup, then open and creat.
_SYSTEM_CALLS = {
    "x86_64": (0xC000003E, 317, (41, 42, 59, 322, 257, 437, 304, 425, 2, 85)),
    "aarch64": (0xC00000B7, 277, (198, 203, 221, 281, 56, 437, 265, 425)),
}
_BPF_LOAD, _BPF_JUMP_IF_EQUAL, _BPF_RETURN = 0x20, 0x15, 0x06
_SECCOMP_ALLOW, _SECCOMP_EACCES = 0x7FFF0000, 0x0005000D
_PR_SET_NO_NEW_PRIVS, _SECCOMP_SET_MODE_FILTER, _SECCOMP_FILTER_FLAG_TSYNC = 38, 1, 1


def main(package_directory: str) -> None:
    sys.path.append(package_directory)
    with importlib.import_module("dataweave").DataWeave() as runtime:
        runtime.run(_WARM_UP_SCRIPT)
        _write_response({"isolation": _isolate_process()})
        for line in sys.stdin.buffer:
            request = json.loads(line)
            faulthandler.dump_traceback_later(ORPHAN_TIMEOUT_SECONDS, exit=True)
            inputs = {"request": {"content": json.dumps(request["input"]), "mimeType": "application/json"}}
            result = runtime.run(request["script"], inputs)
            faulthandler.cancel_dump_traceback_later()
            _write_response({"output": result.get_string()} if result.success else {"error": result.error})


def _write_response(response: dict[str, str]) -> None:
    sys.stdout.buffer.write(f"\n{RESPONSE_PREFIX}{json.dumps(response)}\n".encode())
    sys.stdout.buffer.flush()


def _isolate_process() -> str:
    """Stop this process from opening files and sockets. Return the name of the mechanism, or "" if there is none."""
    system = platform.system()
    if system == "Linux":
        return "seccomp" if _install_seccomp_filter() else ""
    if system == "Darwin":
        status = ctypes.CDLL(None).sandbox_init(_MACOS_PROFILE, ctypes.c_uint64(0), ctypes.byref(ctypes.c_char_p()))
        return "" if status else "Seatbelt"
    return ""


def _install_seccomp_filter() -> bool:
    if platform.machine() not in _SYSTEM_CALLS:
        return False
    architecture, seccomp_number, denied_numbers = _SYSTEM_CALLS[platform.machine()]
    deny = (_BPF_RETURN, 0, 0, _SECCOMP_EACCES)
    instructions = [(_BPF_LOAD, 0, 0, 4), (_BPF_JUMP_IF_EQUAL, 1, 0, architecture), deny, (_BPF_LOAD, 0, 0, 0)]
    for number in denied_numbers:
        instructions += [(_BPF_JUMP_IF_EQUAL, 0, 1, number), deny]
    instructions.append((_BPF_RETURN, 0, 0, _SECCOMP_ALLOW))
    code = ctypes.create_string_buffer(b"".join(struct.pack("HBBI", *instruction) for instruction in instructions))
    program = struct.pack("HP", len(instructions), ctypes.addressof(code))
    libc = ctypes.CDLL(None)
    return not (
        libc.prctl(_PR_SET_NO_NEW_PRIVS, *map(ctypes.c_ulong, (1, 0, 0, 0)))
        or libc.syscall(seccomp_number, _SECCOMP_SET_MODE_FILTER, _SECCOMP_FILTER_FLAG_TSYNC, program)
    )


if __name__ == "__main__":
    # On the main thread, each call of the engine would open /proc/self/maps to find the bounds of the stack.
    threading.stack_size(_STACK_BYTES)
    threading.Thread(target=main, args=(sys.argv[1],)).start()
