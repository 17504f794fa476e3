"""Runs a lesson as a class on a JupyterHub, all students at once.

usage: classroom.py HUB_URL TOKEN STUDENTS LESSON.ipynb
Prints the seconds that the lesson took, and the kernels' memory, as JSON.
"""
import asyncio
import json
import os
import sys
import time
import uuid

import psutil
from tornado.httpclient import AsyncHTTPClient, HTTPRequest
from tornado.websocket import websocket_connect

hub, token, students, lesson = sys.argv[1:]
headers = {"Authorization": "token " + token}


async def api(path, body=None):
    reply = await AsyncHTTPClient().fetch(
        hub + path, method="GET" if body is None else "POST", headers=headers,
        body=None if body is None else json.dumps(body), request_timeout=300)
    return json.loads(reply.body or "{}")


async def log_in(name):
    await api(f"/hub/api/users/{name}", {})
    await api(f"/hub/api/users/{name}/server", {})
    while not (await api(f"/hub/api/users/{name}"))["servers"][""]["ready"]:
        await asyncio.sleep(0.5)
    kernel = await api(f"/user/{name}/api/kernels", {})
    assert kernel["name"] == "irlab", kernel
    return name, kernel["id"]


async def take_lesson(name, kernel, cells):
    url = f"{hub.replace('http', 'ws', 1)}/user/{name}/api/kernels/{kernel}/channels"
    socket = await websocket_connect(HTTPRequest(url, headers=headers, request_timeout=300))
    pictures = 0
    for cell in cells:
        request = str(uuid.uuid4())
        await socket.write_message(json.dumps({
            "channel": "shell", "parent_header": {}, "metadata": {"cellId": cell["id"]},
            "header": {"msg_id": request, "msg_type": "execute_request", "session": "class", "username": "", "version": "5.3"},
            "content": {"code": "".join(cell["source"]), "silent": False}}))
        while True:
            message = json.loads(await socket.read_message())
            content = message["content"]
            assert message["msg_type"] != "error", content
            pictures += "image/svg+xml" in content.get("data", {})
            if message["parent_header"].get("msg_id") == request and content.get("execution_state") == "idle":
                break
    assert pictures > 0


async def main():
    with open(lesson, encoding="utf-8") as file:
        cells = [cell for cell in json.load(file)["cells"] if cell["cell_type"] == "code"]
    seats = []
    for first in range(0, int(students), 3):  # starting a Jupyter server is heavy
        seats += await asyncio.gather(*(log_in(f"s{i}") for i in range(int(students))[first:first + 3]))
    start = time.monotonic()
    await asyncio.gather(*(take_lesson(*seat, cells) for seat in seats))
    seconds = time.monotonic() - start
    ours = psutil.Process(os.getppid()).children(recursive=True)
    kernels = [p for p in ours if any(kernel in " ".join(p.cmdline()) for _, kernel in seats)]
    # A class shares the pages of one binary, so only a process's own (its USS) count.
    print(json.dumps({
        "seconds": seconds,
        "kernelMB": [p.memory_full_info().uss / 1e6 for p in kernels],
        "serverMB": [p.parent().memory_full_info().uss / 1e6 for p in kernels]}))


asyncio.run(main())
