"""The first process of a sandbox: `enter.py CHANNEL PORT COMMAND...`, started in new network and PID namespaces.

It opens the model's port on the sandbox's own loopback and hands the socket to the test, which serves it from outside.
"""

import fcntl
import socket
import struct
import subprocess
import sys

SET_INTERFACE_FLAGS, UP = 0x8914, 0x1


def main(channel, port, *command):
    if [name for _, name in socket.if_nameindex()] != ["lo"]:
        sys.exit("the sandbox has a network beyond loopback")
    with socket.socket() as listener, socket.socket(fileno=int(channel)) as test:
        fcntl.ioctl(listener, SET_INTERFACE_FLAGS, struct.pack("16sH22x", b"lo", UP))
        listener.bind(("127.0.0.1", int(port)))
        listener.listen(64)
        socket.send_fds(test, [b"."], [listener.fileno()])
    return subprocess.call(command)


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
