#!/usr/bin/env python3
"""Times two processes that send each other some bytes over loopback TCP, and neither add nor check them.

An all-reduce of that size on two ranks moves as much, so on the same two cores it cannot be faster.
Prints one line of JSON.
"""

import argparse
import json
import multiprocessing
import socket
import statistics
import time
from contextlib import suppress

ROUNDS = 41
PIECE_BYTES = 256 << 10


def swap(link: socket.socket, values: memoryview) -> float:
    """In place, as an all-reduce is; what the bytes are does not matter."""
    link.sendall(b"!")
    link.recv(1)
    begin = time.perf_counter()
    sent = received = 0
    while min(sent, received) < len(values):
        if sent < len(values):
            with suppress(BlockingIOError):
                sent += link.send(values[sent : sent + PIECE_BYTES], socket.MSG_DONTWAIT)
        if received < len(values):
            with suppress(BlockingIOError):
                count = link.recv_into(values[received:], 0, socket.MSG_DONTWAIT)
                if count == 0:
                    raise ConnectionError("the other process has ended")
                received += count
    return time.perf_counter() - begin


def median_seconds(link: socket.socket, size: int) -> float:
    link.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    values = memoryview(bytearray(size))
    return statistics.median(swap(link, values) for _ in range(ROUNDS))


def dial(address: tuple[str, int], size: int) -> None:
    with socket.create_connection(address) as link:
        median_seconds(link, size)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("bytes", type=int)
    size = parser.parse_args().bytes
    with socket.create_server(("127.0.0.1", 0)) as server:
        other = multiprocessing.Process(target=dial, args=(server.getsockname(), size))
        other.start()
        with server.accept()[0] as link:
            print(json.dumps({"bytes": size, "ms": round(1e3 * median_seconds(link, size), 3)}))
        other.join()


if __name__ == "__main__":
    main()
