"""Tools from OpenAPI documents, against a real FastAPI service on loopback."""

import json
import socket
import threading
from typing import Annotated

import pytest
import uvicorn
from common import play
from fastapi import FastAPI, Header, HTTPException, Query, Request
from pydantic import BaseModel

from weebill import Action, Agent, InputError, openapi_tools
from weebill.testing import ScriptedModel

KEY = "key-fake-0123456789"
YAML = """
openapi: 3.0.3
servers: [{url: "http://127.0.0.1:{port}/echo", variables: {port: {default: PORT}}}]
paths:
  /pets/{id}:
    parameters: [{$ref: "#/components/parameters/Id"}]
    put:
      parameters:
        - {name: tags, in: query, explode: false, schema: {type: array, items: {type: string}}}
        - {name: filter, in: query, style: deepObject, schema: {type: object}}
      requestBody: {content: {application/json: {schema: {$ref: "#/components/schemas/Dog"}}}}
      responses: {200: {description: Fine, café}}
    post: {requestBody: {required: true, content: {multipart/form-data: {}}}}
components:
  parameters: {Id: {name: id, in: path, schema: {type: string}}}
  schemas:
    Pet:
      required: [made]
      properties:
        id: {type: integer}
        made: {type: string, readOnly: true}
        mother: {$ref: "#/components/schemas/Pet"}
    Dog:
      allOf:
        - $ref: "#/components/schemas/Pet"
        - properties:
            barks: {type: string, enum: [yes, no], nullable: true}
            kg: {type: number, minimum: 0, exclusiveMinimum: true}
"""


class Order(BaseModel):
    item: str
    quantity: int = 1


@pytest.fixture(scope="module")
def running():
    app, orders = FastAPI(), []

    @app.get("/stock/{item}", operation_id="stock")
    def stock(item: str, x_key: Annotated[str, Header()], sizes: Annotated[list[int] | None, Query()] = None):
        if item == "gold":
            raise HTTPException(404, f"Nothing for {x_key}.")
        return {"item": item, "sizes": sizes, "known": x_key == KEY}

    @app.post("/orders", operation_id="order")
    def order(order: Order):
        orders.append(order.item)
        if order.item == "bomb":
            raise HTTPException(503)
        return order

    @app.delete("/orders/{number}", operation_id="cancel", status_code=204)
    def cancel(number: int): ...

    @app.api_route("/echo/{rest:path}", methods=["PUT", "POST"], include_in_schema=False)
    async def echo(request: Request):
        return [request.scope["raw_path"].decode(), request.url.query, (await request.body()).decode()]

    listener = socket.create_server(("127.0.0.1", 0))
    server = uvicorn.Server(uvicorn.Config(app, log_level="critical"))
    threading.Thread(target=server.run, args=([listener],), daemon=True).start()
    yield listener.getsockname()[1], orders
    server.should_exit = True


@pytest.fixture
def shop(running):
    port, orders = running
    orders.clear()
    return openapi_tools(f"http://127.0.0.1:{port}/openapi.json", headers={"X-Key": KEY}), orders


def call(tools, name, approve=lambda action: True, **arguments):
    def once(episode, model):
        return Action(tool=name, arguments=arguments)

    options = {"strategy": once, "max_steps": 1, "force_answer": False, "approve": approve}
    return Agent(ScriptedModel([]), tools=tools, **options).run("Go.").steps[0]


def test_only_get_and_head_run_without_approval(shop):
    tools, orders = shop
    read = call(tools, "stock", approve=None, item="m8 bolt?", sizes=[1, 2])
    assert json.loads(read.observation) == {"item": "m8 bolt?", "sizes": [1, 2], "known": True}
    assert call(tools, "order", approve=None, item="bolt").effect == "refused"
    assert call(tools, "cancel", approve=None, number=1).effect == "refused"
    assert call(tools, "order", item="nut", quantity="3").observation == '{"item":"nut","quantity":3}'
    assert (call(tools, "cancel", number=1).observation, orders) == ("HTTP 204 No Content", ["nut"])


def test_the_agents_options_name_the_document_and_its_key(running, monkeypatch):
    monkeypatch.setenv("SHOP_KEY", KEY)
    url = f"http://127.0.0.1:{running[0]}/openapi.json"
    episode, model = play(
        ["Action: stock[nut]"], strategy="act", openapi=url, openapi_header="X-Key: $SHOP_KEY"
    )
    assert json.loads(episode.steps[0].observation)["known"] and KEY not in model.prompts[-1]
    with pytest.raises(InputError, match="exactly one"):
        play([], openapi=[url, url], openapi_header="X-Key: a")


def test_an_error_is_reported_as_one_without_the_key(shop):
    step = call(shop[0], "stock", item="gold")
    assert step.error == 'stock failed: HTTP 404 Not Found: {"detail":"Nothing for ***."}'


def test_a_change_is_sent_once_and_is_unknown_after_a_server_error(shop):
    assert (call(shop[0], "order", item="bomb").effect, shop[1]) == ("unknown", ["bomb"])


@pytest.mark.parametrize("item", ["..", "../orders", ""])
def test_a_value_cannot_lead_to_another_path(shop, item):
    assert "can't be the item" in call(shop[0], "stock", item=item).error


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_handwritten_document_is_read_as_the_standard_says(running, tmp_path, caplog, encoding):
    (spec := tmp_path / "pets.yaml").write_text(YAML.replace("PORT", str(running[0])), encoding=encoding)
    tools = openapi_tools(spec)
    assert "Left out POST /pets/{id}: its body is multipart/form-data." in caplog.text
    given = {"id": "a/b", "tags": ["x", "y"], "filter": {"age": 2}, "body_id": 5, "barks": "no", "mother": {}}
    assert json.loads(call(tools, "put_pets_id", **given).observation) == [
        "/echo/pets/a%2Fb",
        "tags=x%2Cy&filter%5Bage%5D=2",
        '{"id": 5, "barks": "no", "mother": {}}',
    ]
    assert "less than or equal to the minimum" in call(tools, "put_pets_id", id="a", kg=0).error


def test_swagger_2_and_a_form(running):
    name = {"name": "pet", "in": "formData", "type": "string", "required": True}
    document = {"swagger": "2.0", "host": f"127.0.0.1:{running[0]}", "basePath": "/echo", "schemes": ["http"]}
    tools = openapi_tools(document | {"paths": {"/pets": {"post": {"parameters": [name]}}}})
    assert json.loads(call(tools, "post_pets", pet="a&b").observation) == ["/echo/pets", "", "pet=a%26b"]


@pytest.mark.parametrize(
    ("text", "told"),
    [
        ("a: [", "can't be read as JSON or YAML"),
        ("{}", "not an OpenAPI document"),
        ("openapi: 3.1.0\npaths: 5", "no operation"),
        ("openapi: 3.1.0\npaths: {/a: {get: {parameters: [7]}}}", "no operation"),
        ("openapi: 3.1.0\npaths: {/a: {get: {}}}", "--openapi-url"),
        ("openapi: 3.1.0\nloop: &a [*a]", "can't be read"),
    ],
)
def test_a_document_that_cannot_be_used_says_why(tmp_path, text, told):
    (spec := tmp_path / "api.yaml").write_text(text)
    with pytest.raises(InputError, match=told):
        openapi_tools(spec)
