"""Enough of the Hub's HTTP interface, on loopback, for the real clients. It has no LFS, Xet or real authentication."""

import base64
import hashlib
import json
import re
import threading
from collections import Counter
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import unquote, urlsplit


class Hub(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.files, self.private, self.commits = {}, {}, Counter()
        threading.Thread(target=self.serve_forever, daemon=True).start()

    def commit_id(self, repo):
        return hashlib.sha1(
            repr(sorted((name, hash(data)) for name, data in self.files[repo].items())).encode()
        ).hexdigest()


class _Handler(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def reply(self, body, status=200, **headers):
        data = body if isinstance(body, bytes) else json.dumps(body).encode()
        self.send_response(status)
        for name, value in {"Content_Length": len(data), **headers}.items():
            self.send_header(name.replace("_", "-"), str(value))
        self.end_headers()
        if self.command != "HEAD":
            self.wfile.write(data)

    def do_POST(self):
        hub, body = self.server, self.rfile.read(int(self.headers["Content-Length"]))
        if self.path == "/api/validate-yaml":
            return self.reply({})
        if self.path == "/api/repos/create":
            asked = json.loads(body)
            if status := {"forbidden": 403, "unpaid": 402}.get(asked["organization"]):
                return self.reply({"error": "not for you"}, status)
            repo = f"{asked.get('type', 'model')}s/{asked['organization']}/{asked['name']}"
            status = 409 if repo in hub.files else 200
            hub.files.setdefault(repo, {})
            hub.private.setdefault(repo, asked.get("visibility") == "private")
            return self.reply({"url": f"{hub.url}/{repo.removeprefix('models/')}"}, status)
        repo, action = re.match(r"/api/(\w+/[^/]+/[^/]+)/([\w-]+)", self.path).groups()
        if action == "preupload":
            return self.reply(
                {
                    "files": [
                        {"path": f["path"], "uploadMode": "regular", "shouldIgnore": False}
                        for f in json.loads(body)["files"]
                    ]
                }
            )
        if action == "paths-info":
            return self.reply([entry for entry in self.tree(repo, "", True) if entry["path"] in unquote(body.decode())])
        if "/broken/" in repo:
            return self.connection.close()
        for line in map(json.loads, body.splitlines()):
            if line["key"] == "file":
                hub.files[repo][line["value"]["path"]] = base64.b64decode(line["value"]["content"])
            elif line["key"] == "deletedFile":
                del hub.files[repo][line["value"]["path"]]
        hub.commits[repo] += 1
        commit = hub.commit_id(repo)
        return self.reply(
            {"commitUrl": f"{hub.url}/{repo.removeprefix('models/')}/commit/{commit}", "commitOid": commit}
        )

    def do_GET(self):
        hub, address = self.server, urlsplit(self.path)
        found = re.match(
            r"/(?:api/)?(models/|datasets/|spaces/)?([^/]+/[^/]+)(?:/(\w+)/[^/]+/?(.*))?", unquote(address.path)
        )
        repo = found and f"{found[1] or 'models/'}{found[2]}"
        if repo not in hub.files:
            return self.reply({"error": "no such repository"}, 404, X_Error_Code="RepoNotFound")
        files, commit, action, name = hub.files[repo], hub.commit_id(repo), found[3], found[4]
        if action == "resolve" and name in files:
            return self.reply(files[name], ETag=f'"{hashlib.sha1(files[name]).hexdigest()}"', X_Repo_Commit=commit)
        entries = self.tree(repo, name or "", "recursive=true" in address.query.lower())
        if action == "tree" and (entries or not name):
            return self.reply(entries)
        if action in ("resolve", "tree"):
            return self.reply({"error": "no such file"}, 404, X_Error_Code="EntryNotFound", X_Repo_Commit=commit)
        siblings = [{"rfilename": file} for file in files]
        return self.reply({"id": found[2], "sha": commit, "private": hub.private[repo], "siblings": siblings})

    do_HEAD = do_GET

    def tree(self, repo, folder, recursive):
        files = self.server.files[repo]
        paths = {*files, *(name.rpartition("/")[0] for name in files if "/" in name)}
        return [
            {
                "type": "file" if path in files else "directory",
                "path": path,
                "size": len(files.get(path, b"")),
                "oid": "0" * 40,
            }
            for path in sorted(paths)
            if path.rpartition("/")[0] == folder or (recursive and path.startswith(folder) and path != folder)
        ]
