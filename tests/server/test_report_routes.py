"""Reports over HTTP: a questionnaire goes in, workers answer it, and a filled-in copy comes out."""

import base64

from support.serving import decide, ok, sign_in

QUESTIONS = "Question,Answer\nHow do I back up a SQLite database?,\nWho won the 1966 world cup?,\n"
FILE = {"name": "asked.csv", "content": base64.b64encode(QUESTIONS.encode()).decode()}


def test_a_questionnaire_is_answered_refreshed_downloaded_and_saved_with_no_path_of_the_server(site):
    ada = site.client("ada")
    first = ok(ada.post("/v1/reports?wait=60", json={"file": FILE}))
    assert [section["status"] for section in first["sections"]] == ["completed", "no_evidence"]
    address, child = f"/v1/reports/{first['run_id']}", first["sections"][1]["run_id"].replace("#", "%23")
    again = ada.post(f"{address}/refresh?wait=60")
    assert [section["change"] for section in ok(again)["sections"]] == ["kept", "kept"]
    files = {name: ada.get(f"{address}/file", params={"format": name}) for name in ("md", "html", "csv")}
    assert all("notes/backups.md" in file.text for file in files.values())
    assert files["csv"].text.splitlines()[0].endswith("Question,Answer,Sources,Needs a person")
    assert ada.get(f"{address}/file?format=xlsx").status_code == 400

    saving = ada.post("/v1/saves?wait=60", json={"brief": first["run_id"], "name": "done.csv"})
    preview = ada.get(f"/v1/approvals/{ok(saving)['publishing']['approval_id']}")
    ok(decide(site.client("lead", roles=["approver"]), ok(preview)))
    ok(ada.get(f"/v1/saves/{ok(saving)['publishing']['run_id']}?wait=60"))
    assert (site.folder / "wiki" / "done.csv").read_bytes() == files["csv"].content
    over = ok(ada.post("/v1/saves?wait=60", json={"brief": ok(again)["run_id"], "name": "done.csv"}))
    assert "only Markdown is replaced" in over["publishing"]["stop_reason"]

    runs = (first["run_id"], ok(again)["run_id"], child)
    reads = [address, "/v1/runs", f"/v1/questions/{child}", *(f"/v1/runs/{run}/events" for run in runs)]
    for response in (again, saving, preview, *files.values(), *map(ada.get, reads)):
        assert response.is_success and str(site.folder) not in response.text, response.url
    browser, _ = sign_in(site, site.token("ada"))
    for page in ("/runs", f"/runs/{first['run_id']}", f"/saves/{ok(saving)['publishing']['run_id']}"):
        assert (shown := browser.get(page)).is_success and str(site.folder) not in shown.text, page


def test_a_bad_request_for_a_report_starts_nothing(site):
    bob = site.client("bob")
    for body in (
        {"topic": "backups", "questions": ["why?"]},
        {"questions": []},
        {"questions": "notes/backups.md"},
        {"file": FILE | {"name": "asked.xlsx"}},
        {"file": FILE | {"content": "a"}},
        {"file": FILE | {"content": f"-_-_{FILE['content']}"}},
    ):
        assert bob.post("/v1/reports", json=body).status_code == 400, body
    assert ok(bob.get("/v1/runs"))["runs"] == []
