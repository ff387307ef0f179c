"""Every route that the app has, tried with no identity, with the wrong role and from another tenant."""

import re
from dataclasses import dataclass

import jsonschema
import pytest
from fastapi.routing import iter_route_contexts
from support.serving import ok, sign_in, waiting_label

PUBLIC = {"/healthz", "/readyz", "/openapi.json", "/static", "/signin"}
PUBLIC |= {"/auth/token", "/auth/link", "/auth/oidc", "/auth/callback"}
EVERY_ROLE = ("asker", "approver", "operator")
PRIVATE = "zanzibar"
INCIDENT = f"{PRIVATE} storefront is slow since 2026-03-14 14:05 UTC"
# These act on the caller's own things, so another tenant's operator may use them and must learn nothing.
OF_THE_CALLER = {"/v1/me", "/v1/runs", "/v1/approvals", "/v1/decisions", "/v1/gates", "/metrics", "/mcp"}
OF_THE_CALLER |= {"/v1/conversations", "/v1/gaps"}
ERASING = "/v1/ops/erase"  # It may end the caller's own access, so it comes last.


@dataclass
class Scene:
    """Ada's runs, one of each kind, with a request that is good for each route."""

    ids: dict
    bodies: dict
    secrets: list

    def address(self, path):
        kind = next((kind for kind in self.ids["runs"] if kind in path), "questions")
        values = self.ids | {"run_id": self.ids["runs"][kind]}
        return re.sub(r"\{(\w+)[^}]*\}", lambda found: values.get(found[1], values["run_id"]), path)

    def send(self, client, method, path, **options):
        body = {"json": self.bodies[path]} if method == "POST" and path in self.bodies else {}
        return client.request(method, self.address(path), **body, **options)


@pytest.fixture(scope="module")
def scene(shared):
    ada = shared.client("ada")
    answer = ok(ada.post("/v1/questions?wait=60", json={"question": "how do I back up a SQLite database?"}))
    save = ok(ada.post("/v1/saves?wait=60", json={"brief": answer["run_id"], "name": PRIVATE}))["publishing"]
    report = ok(ada.post("/v1/investigations?wait=60", json={"incident": INCIDENT}))
    written = ok(ada.post("/v1/reports?wait=60", json={"questions": ["how do I back up a SQLite database?"]}))
    preview = waiting_label(ada, PRIVATE)
    runs = {
        "saves": save["run_id"],
        "investigations": report["run_id"],
        "reports": written["run_id"],
        "cancel": preview["run_id"],
        "resume": preview["run_id"],
        "questions": answer["run_id"],
    }
    passage = answer["sentences"][0]["citations"][0]["passage"]
    chosen = {"runs": [preview["run_id"]]}
    bodies = {
        "/v1/questions": {"question": "what is WAL?", "collection": "notes"},
        "/v1/reports": {"questions": ["what is WAL?"], "collection": "notes"},
        "/v1/reports/{run_id}/refresh": {},
        "/v1/checks": {"draft": "Move the copy to another machine.", "collection": "notes"},
        "/v1/saves": {"brief": answer["run_id"], "name": "again", "destination": "wiki"},
        "/v1/investigations": {"incident": INCIDENT, "source": "shop"},
        "/v1/investigations/{run_id}/again": {},
        "/v1/documents/search": {"query": "backup", "collection": "notes"},
        "/v1/documents/read": {"source": "backups", "collection": "notes"},
        "/v1/uploads": {"name": "a.md", "content": "aGk=", "collection": "notes"},
        "/v1/uploads/remove": {"name": "a.md", "collection": "notes"},
        "/v1/alerts": {"alerts": []},
        "/v1/runs": {"agent": "desk", "input": "other"},
        "/v1/calls": {"gate": "shop", "tool": "order"},
        "/v1/runs/{run_id}/resume": {},
        "/v1/runs/{run_id}/cancel": {},
        "/v1/runs/{run_id}/answer": {"question_id": "q-0", "text": "yes"},
        "/v1/runs/{run_id}/review": {"useful": True},
        "/v1/approvals/{approval_id}/decision": {
            "verdict": "approved",
            "fingerprint": preview["fingerprint"],
        },
        "/v1/ops/switch": {"kind": "tool", "name": "apply_label", "on": False},
        "/v1/ops/revoke": {"token": shared.service.identities.tokens("default")[0].id},
        "/v1/ops/affected": chosen,
        "/v1/ops/notify": chosen | {"message": "sorry"},
        "/v1/ops/resume": chosen,
        "/v1/ops/cancel": chosen,
        "/v1/ops/reconcile": {"run_id": preview["run_id"], "applied": True},
        "/v1/ops/erase": {"user": "ada"},
    }
    ids = {"runs": runs, "approval_id": preview["id"], "passage_id": passage}
    return Scene(ids, bodies, [PRIVATE, "integrity_check", preview["fingerprint"]]), ada


def routes(site):
    found = [
        (method, route.path.replace(":path}", "}"))
        for route in iter_route_contexts(site.app.routes)
        for method in (route.methods or {"GET", "POST"}) - {"HEAD"}
    ]
    assert len(found) > 35
    return found


def guarded(site):
    return [(method, path) for method, path in routes(site) if path not in PUBLIC]


def is_api(path):
    return path.startswith(("/v1/", "/mcp")) or path == "/metrics"


def walk(site, scene, **person):
    """With a token, and on the pages with a session. Gives each route's response."""
    token, (browser, csrf) = site.client(**person), sign_in(site, site.token(**person))
    for method, path in sorted(guarded(site), key=lambda route: route[1] == ERASING):
        if is_api(path):
            yield method, path, scene.send(token, method, path)
        elif path != "/auth/signout":
            form = {"csrf": csrf, "useful": "true", "verdict": "approved", "fingerprint": scene.secrets[-1]}
            yield (
                method,
                path,
                scene.send(browser, method, path, **({"data": form} if method == "POST" else {})),
            )


def assert_untouched(scene, ada, site):
    listed = ok(ada.get("/v1/runs"))["runs"]
    assert sorted(run["status"] for run in listed) == 2 * ["awaiting_approval"] + 3 * ["completed"]
    assert len(ok(ada.get("/v1/approvals"))["approvals"]) == 2
    assert site.labels == []


def test_every_api_post_has_a_good_request_here(site, scene):
    posts = {path for method, path in routes(site) if method == "POST" and path.startswith("/v1/")}
    assert posts == set(scene[0].bodies)


def test_its_owner_can_read_what_the_others_are_refused(site, scene):
    scene, ada = scene
    named = [
        path for method, path in routes(site) if method == "GET" and path.startswith("/v1/") and "{" in path
    ]
    for path in named:
        response = scene.send(ada, "GET", path)
        assert response.status_code == 200 and any(secret in response.text for secret in scene.secrets), path


def test_each_result_is_as_the_openapi_document_says(site, scene):
    scene, ada = scene
    document, operator = ok(ada.get("/openapi.json")), site.client("olga", roles=EVERY_ROLE)
    reads = [("get", path) for path, methods in document["paths"].items() if "get" in methods]
    for method, path in [
        *reads,
        ("post", "/v1/checks"),
        ("post", "/v1/alerts"),
        ("post", "/v1/ops/affected"),
    ]:
        response = scene.send(operator, method.upper(), path)
        content = document["paths"][path][method]["responses"][str(response.status_code)]["content"]
        if name := content.get("application/json", {}).get("schema", {}).get("$ref"):
            jsonschema.validate(ok(response), {"$ref": name, "components": document["components"]})
            fields = document["components"]["schemas"][name.rpartition("/")[2]]["properties"]
            assert response.json().keys() == fields.keys(), path


@pytest.mark.parametrize(
    "headers", [{}, {"Authorization": "Bearer wrong"}, {"Cookie": "sayso-session=wrong"}]
)
def test_no_identity_gets_nothing_but_the_public_routes(site, scene, headers):
    scene, ada = scene
    nobody = site.client()
    for method, path in guarded(site):
        response = scene.send(nobody, method, path, headers=headers)
        if is_api(path):
            assert (response.status_code, response.json()["error"]["code"]) == (401, "unauthenticated"), path
        else:
            assert response.status_code == 303 and response.headers["location"].startswith("/signin?"), path
    assert_untouched(scene, ada, site)


def test_the_wrong_role_sees_and_changes_nothing(site, scene):
    scene, ada = scene
    for method, path, response in walk(site, scene, name="intern", roles=["auditor"]):
        assert not any(secret in response.text for secret in scene.secrets), path
        assert response.status_code < 500, path
        if is_api(path) and (method, path) not in [
            ("GET", own) for own in ("/v1/me", "/v1/runs", "/v1/approvals", "/v1/decisions")
        ]:
            is_hidden = "{" in path and not path.endswith(
                ("/refresh", "/again", "{gate}")
            )  # Those take a role.
            assert response.status_code == (404 if is_hidden else 403), path
    assert_untouched(scene, ada, site)


def test_only_operators_reach_the_operators_routes(site, scene):
    scene, ada = scene
    lead = site.client("lead", roles=["asker", "approver"])
    for method, path in routes(site):
        if path.startswith(("/v1/ops", "/metrics")):
            assert scene.send(lead, method, path).status_code == 403, path
    assert_untouched(scene, ada, site)


def test_another_tenant_sees_and_changes_nothing_even_under_the_same_name(site, scene):
    scene, ada = scene
    for method, path, response in walk(site, scene, name="ada", roles=EVERY_ROLE, tenant="rival"):
        assert not any(secret in response.text for secret in scene.secrets), path
        assert response.status_code < 500, path
        unscoped = path in OF_THE_CALLER or path in (ERASING, "/v1/ops/switch", "/v1/ops/notify")
        if is_api(path) and not unscoped and (method, path[:7]) != ("GET", "/v1/ops"):
            assert response.status_code == 404, path
    assert_untouched(scene, ada, site)
    assert waiting_label(site.client("grace"))["tool"] == "apply_label"  # The switch was the rival's own.
