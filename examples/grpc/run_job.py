#!/usr/bin/env python3
"""Runs a command as a job on a Troupe cluster, prints its log, fetches its files, and exits with its code.

    troupe credentials authority > authority.pem
    TROUPE_TOKEN=$(troupe token) python3 run_job.py HOST:7401 authority.pem results sh -c 'hostname | tee name.txt'

It needs only grpcio, so it writes its few messages itself, by the numbers of their fields in proto/troupe/v1/jobs.proto.
A larger client would generate them, as docs/grpc.md shows.
"""
import getpass
import os
import pathlib
import sys

import grpc

FILE, EXECUTABLE, FOLDER = 1, 2, 3


def varint(number):
    return bytes([number]) if number < 128 else bytes([number & 127 | 128]) + varint(number >> 7)


def field(number, value):
    """Encodes a whole number, a text, or an encoded message. A message is its fields, one after another."""
    if isinstance(value, int):
        return varint(number << 3) + varint(value)
    data = value.encode() if isinstance(value, str) else value
    return varint(number << 3 | 2) + varint(len(data)) + data


def decode(data):
    """Returns a message's fields by their numbers. One that is zero or empty may be missing."""
    fields, at = {}, 0

    def take(size):
        nonlocal at
        at += size
        return data[at - size:at]

    def number():
        byte = take(1)[0]
        return byte if byte < 128 else byte & 127 | number() << 7

    while at < len(data):
        key, kind = divmod(number(), 8)
        fields[key] = number() if kind == 0 else take(number() if kind == 2 else {1: 8, 5: 4}[kind])
    return fields


def run(channel, results, argv):
    submit_job = channel.stream_unary("/troupe.v1.Jobs/SubmitJob", response_deserializer=decode)
    read_log = channel.unary_stream("/troupe.v1.Jobs/ReadLog", response_deserializer=decode)
    wait_job = channel.unary_unary("/troupe.v1.Jobs/WaitJob", response_deserializer=decode)
    fetch_output = channel.unary_stream("/troupe.v1.Jobs/FetchOutput", response_deserializer=decode)

    command = b"".join(field(1, word) for word in argv)
    spec = field(2, command) + field(4, os.environ.get("TROUPE_USER") or getpass.getuser())
    job = submit_job(iter([field(1, spec)]), timeout=60)[1].decode()
    print("submitted job", job, file=sys.stderr)

    for chunk in read_log(field(1, job) + field(3, True)):  # follow
        sys.stdout.buffer.write(chunk[2])
        sys.stdout.buffer.flush()
    exit_code = wait_job(field(1, job), timeout=60)[4]

    last = None
    for chunk in fetch_output(field(1, job)):
        path, kind = results / chunk[1].decode(), chunk[2]
        (path if kind == FOLDER else path.parent).mkdir(parents=True, exist_ok=True)
        if kind in (FILE, EXECUTABLE):
            with open(path, "ab" if path == last else "wb") as file:
                file.write(chunk.get(3, b""))
        last = path
    return exit_code


def main():
    if len(sys.argv) < 5 or "TROUPE_TOKEN" not in os.environ:
        sys.exit(__doc__)
    address, authority, results, *argv = sys.argv[1:]
    credentials = grpc.composite_channel_credentials(
        grpc.ssl_channel_credentials(pathlib.Path(authority).read_bytes()),
        grpc.access_token_call_credentials(os.environ["TROUPE_TOKEN"]))
    # Every cluster's certificate has the name "troupe", whatever its hosts are called.
    with grpc.secure_channel(address, credentials, [("grpc.ssl_target_name_override", "troupe")]) as channel:
        try:
            sys.exit(run(channel, pathlib.Path(results), argv))
        except grpc.RpcError as error:
            sys.exit(f"{error.code().name}: {error.details()}")


if __name__ == "__main__":
    main()
