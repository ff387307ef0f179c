"""Images in the input and in tools' results."""

import json
from dataclasses import dataclass

import pytest
from support.bank import agent_with, approved
from support.pictures import picture

from sayso import Image, Runs, SaysoError, tool, traces
from sayso.testing import call


@dataclass
class Page:
    number: int
    scan: Image


@tool(read_only=True)
def scan(number: int) -> Page:
    return Page(number, picture(number))


def copies_in(home, image):
    return sum(file.read_bytes().count(image.base64.encode()) for file in home.glob("runs.sqlite*"))


def test_an_image_is_stored_once_and_reaches_no_trace():
    agent = agent_with(scan, script=[call("scan", number=7), "Done."])

    run = agent.runs.get(agent.run("Compare.", images=[picture(7)]).id)

    asked, _, result = agent.model.requests[-1].messages
    assert asked.images == result.images == run.results[0].images == (picture(7),)
    assert result.value == {"number": 7, "scan": repr(picture(7))}
    stored = [image for event in run.events for image in getattr(event, "images", None) or ()]
    assert [image.image_bytes for image in stored] == [picture(7).data, None]
    shown = json.dumps([traces.records(run), traces.timeline(run)])
    assert stored[0].sha256 in shown and picture(7).base64 not in shown


@pytest.mark.parametrize("remove", [lambda runs: runs.prune(0), lambda runs: runs.forget("chat")])
def test_pruning_and_erasing_remove_images(home, remove):
    agent = agent_with(scan, script=[call("scan", number=2), "Done."])
    agent.run("Compare.", images=[picture(1)], conversation="chat")
    assert copies_in(home, picture(1)) and copies_in(home, picture(2))

    remove(Runs())

    assert (copies_in(home, picture(1)), copies_in(home, picture(2))) == (0, 0)


def test_a_writes_receipt_may_hold_an_image():
    @tool
    def draw() -> list:
        return ["drawn", picture(kind="JPEG")]

    agent = agent_with(draw, script=[call("draw"), "Done."])
    approved(agent)

    assert [image.media_type for image in agent.resume("r").results[0].images] == ["image/jpeg"]


def test_parallel_reads_cannot_pass_the_limit_and_the_model_is_told():
    run = agent_with(scan, script=[[call("scan", number=n) for n in range(22)], "Done."]).run("Scan.")

    assert sum(len(result.images) for result in run.results) == 20
    assert sum("left out: a run holds at most 20" in result.text for result in run.results) == 2


@pytest.mark.parametrize(
    ("make", "error"),
    [
        (lambda: [Image(b"%PDF-1.7")], "not a PNG"),
        (lambda: [Image("photo.png")], "read_bytes"),
        (lambda: [picture().data], "is not an image"),
        (picture, "give a list"),
        (lambda: [Image(picture().data[:40])], "damaged"),
        (lambda: [Image(picture().data[:33] + picture().data[-12:])], "damaged"),  # It has no pixels.
        (lambda: [Image(picture().data + bytes(4_000_000))], "over 3,750,000 bytes"),
        (lambda: [picture(size=(8001, 1))], "8,000 pixels"),
        (lambda: 21 * [picture(kind="WEBP")], "image 21 .* at most 20"),
    ],
)
def test_an_input_image_that_cannot_be_sent_is_refused(make, error):
    with pytest.raises(SaysoError, match=error):
        agent_with().run("Look.", images=make())


def test_an_isolated_tools_images_reach_the_model():
    image = picture(3)

    @tool(read_only=True, isolated=True)
    def shoot() -> list[Image]:
        return [image]

    run = agent_with(shoot, script=[call("shoot"), "Done."]).run("Look.")
    assert run.results[0].images == (image,)
