import json
import struct

import numpy as np
import pytest
import tritonclient.http as triton
from hypothesis import given
from hypothesis import strategies as st
from tritonclient.utils import InferenceServerException

from tests.calls import QUICK, measured, ok, predict, refused, train, upload
from tests.server import KEY

TEXTS = ["refund my payment", "où est mon parcel? 📦", ""]


def auth():
    """New each time, since the client adds its own headers to it."""
    return {"Authorization": f"Bearer {KEY}"}


@pytest.fixture
def client(server):
    with triton.InferenceServerClient(f"127.0.0.1:{server.port}") as opened:
        yield opened


def tensor(name, values, datatype="BYTES", **options):
    array = np.array(values, triton.triton_to_np_dtype(datatype))
    return triton.InferInput(name, list(array.shape), datatype).set_data_from_numpy(
        array, **options
    )


def native(api, job, inputs):
    found = predict(api, job, inputs)
    return [p["label"] for p in found], [list(p["probabilities"].values()) for p in found]


def test_triton_reads_health_and_metadata(client, table_model):
    name = table_model["model"]
    assert client.is_server_live(auth()) and client.is_server_ready(auth())
    assert client.is_model_ready(name, "1", auth()) and not client.is_model_ready(name, "2", auth())
    assert client.get_server_metadata(auth())["extensions"] == ["binary_tensor_data"]
    described = client.get_model_metadata(name, headers=auth())
    assert described["versions"] == ["1"]
    inputs = [(each["name"], each["datatype"]) for each in described["inputs"]]
    assert inputs == [("income", "FP64"), ("region", "BYTES")]
    assert [each["shape"] for each in described["outputs"]] == [[-1, 1], [-1, 2], [2]]


@pytest.mark.parametrize("copies", [1, 300])
@pytest.mark.parametrize("compression", [None, "gzip", "deflate"])
def test_triton_on_its_defaults_gets_the_native_answer(
    api, client, documents_model, copies, compression
):
    name, texts = documents_model["model"], TEXTS * copies
    labels, posteriors = native(api, documents_model, texts)
    before = measured(api, "sortal_predictions_total", model=name)
    result = client.infer(
        name,
        [tensor("text", texts)],
        request_id="r1",
        headers=auth(),
        request_compression_algorithm=compression,
    )
    assert [label.decode() for (label,) in result.as_numpy("predict")] == labels
    np.testing.assert_allclose(result.as_numpy("predict_proba"), posteriors)
    classes = list(predict(api, documents_model, ["a"])[0]["probabilities"])
    assert [name.decode() for name in result.as_numpy("classes")] == classes
    assert (result.get_response()["id"], result.get_response()["model_version"]) == ("r1", "1")
    assert measured(api, "sortal_predictions_total", model=name) == before + len(texts) + 1


def test_triton_mixes_binary_and_json_tensors(api, client, table_model):
    rows = [{"income": 30.5, "region": "EU"}, {"income": None, "region": "NA"}]
    inputs = [
        tensor("region", [["EU"], ["NA"]], binary_data=False),
        tensor("income", [30.5, np.nan], "FP32"),
    ]
    outputs = [
        triton.InferRequestedOutput("predict_proba", binary_data=False),
        triton.InferRequestedOutput("predict"),
    ]
    result = client.infer(table_model["model"], inputs, "production", outputs, headers=auth())
    np.testing.assert_allclose(result.as_numpy("predict_proba"), native(api, table_model, rows)[1])
    assert result.as_numpy("predict")[0, 0] == b"risky"
    assert result.as_numpy("classes") is None


def test_triton_shows_the_cause_of_an_error(client, table_model):
    name, inputs = table_model["model"], [tensor("income", [1], "INT32")]
    with pytest.raises(InferenceServerException, match=r"^\[400\] inputs.* the column 'region'"):
        client.infer(name, inputs, headers=auth())
    with pytest.raises(InferenceServerException, match=r"^\[401\] Send a key"):
        client.infer(name, inputs)
    with pytest.raises(InferenceServerException, match=r"^\[404\] No model is named"):
        client.get_model_metadata("absent", headers=auth())


def test_one_matrix_holds_the_columns_in_the_models_order(api, table_model):
    matrix = {"name": "input-0", "shape": [1, 2], "datatype": "BYTES", "data": [["80", "EU"]]}
    reply = ok(api.post(f"/v2/models/{table_model['model']}/infer", json={"inputs": [matrix]}))
    assert reply["outputs"][0]["data"] == ["safe"]


def test_a_code_that_arrives_as_a_float_is_still_its_category(api, client):
    rows = [{"shop": shop, "size": 1.5, "label": shop} for shop in ["7", "8", "8.0"] * 5]
    job = train(api, upload(api, rows, kinds={"shop": "category"}), **QUICK)
    matrix = [[7.0, 1.5], [8.0, 1.5]]
    result = client.infer(job["model"], [tensor("x", matrix, "FP32")], headers=auth())
    assert result.as_numpy("predict").ravel().tolist() == [b"7", b"8.0"]
    posteriors = native(api, job, [{"shop": shop, "size": 1.5} for shop in ("7", "8.0")])[1]
    frame = {"columns": ["Shop", "size"], "data": matrix}
    body = {"dataframe_split": frame, "params": {"predict_method": "predict_proba"}}
    reply = ok(api.post(f"/v1/models/{job['model']}/invocations", json=body))
    np.testing.assert_allclose(reply["predictions"], posteriors)


@pytest.mark.parametrize(
    ("change", "binary", "cause"),
    [
        ({"shape": [3]}, b"", "has 2 values"),
        ({"shape": [0], "data": []}, b"", "is empty"),
        ({"datatype": "BF16"}, b"", "datatype"),
        ({"shape": [2, 2], "data": [["a"], ["b", "c", "d"]]}, b"", "do not fit"),
        ({"data": ["a", {}]}, b"", "is not a string"),
        ({"parameters": {"binary_data_size": 9}}, b"abc", "add up to 9"),
        ({"parameters": {"binary_data_size": 5}}, struct.pack("<I", 99) + b"a", "is not BYTES"),
        ({"shape": [1], "parameters": {"binary_data_size": 5}}, b"\1\0\0\0\xff", "not UTF-8"),
        ({"datatype": "FP64", "parameters": {"binary_data_size": 3}}, b"abc", "is not FP64"),
    ],
)
def test_a_bad_tensor_is_explained(api, documents_model, change, binary, cause):
    given = {"name": "text", "shape": [2], "datatype": "BYTES", "data": ["a", "b"]} | change
    head = json.dumps({"inputs": [given]}).encode()
    response = api.post(
        f"/v2/models/{documents_model['model']}/infer",
        content=head + binary,
        headers={"Inference-Header-Content-Length": str(len(head))},
    )
    assert cause in refused(response, 400)["error"]


@given(st.binary(max_size=24), st.integers(0, 3), st.sampled_from(["BYTES", "FP16", "BOOL"]))
def test_any_binary_data_is_answered_or_refused(api, documents_model, binary, rows, datatype):
    given = {"name": "text", "shape": [rows], "datatype": datatype}
    head = json.dumps({"inputs": [given | {"parameters": {"binary_data_size": len(binary)}}]})
    response = api.post(
        f"/v2/models/{documents_model['model']}/infer",
        content=head.encode() + binary,
        headers={"Inference-Header-Content-Length": str(len(head))},
    )
    assert response.status_code in (200, 400)


@pytest.mark.parametrize(
    "body",
    [
        {"dataframe_split": {"columns": ["region", "income"], "data": [["EU", 20], ["NA", None]]}},
        {
            "dataframe_split": {
                "columns": [0, 1],
                "index": [0, 1],
                "data": [[20, "EU"], [None, "NA"]],
            }
        },
        {"dataframe_records": [{"income": 20, "region": "EU"}, {"income": None, "region": "NA"}]},
        {"instances": [{"income": 20, "region": "EU"}, {"income": None, "region": "NA"}]},
        {"inputs": {"income": [20, None], "region": ["EU", "NA"]}},
        {"inputs": [[20, "EU"], [None, "NA"]]},
    ],
)
def test_mlflow_bodies_get_the_native_answer(api, table_model, body):
    rows = [{"income": 20, "region": "EU"}, {"income": None, "region": "NA"}]
    labels, posteriors = native(api, table_model, rows)
    path = f"/v1/models/{table_model['model']}/invocations"
    assert ok(api.post(path, json=body)) == {"predictions": labels}
    reply = ok(api.post(path, json=body | {"params": {"predict_method": "predict_proba"}}))
    assert reply == {"predictions": posteriors, "classes": ["risky", "safe"]}


def test_mlflow_takes_csv_and_a_version(api, table_model, documents_model):
    def send(job, content):
        path = f"/v1/models/{job['model']}/versions/1/invocations"
        return api.post(path, content=content, headers={"Content-Type": "text/csv"})

    table = "\ufeffregion,income\r\nEU,20\r\nNA,NaN\r\nEU,90\r\n"
    assert ok(send(table_model, table)) == {"predictions": ["risky", "safe", "safe"]}
    texts = 'message\n"refund,\nmy payment"\n' + "refund " * 30_000
    assert ok(send(documents_model, texts)) == {"predictions": ["billing", "billing"]}
    assert "Row 0" in refused(send(table_model, "region,income\nEU"), 400)["message"]
    assert "UTF-8" in refused(send(documents_model, b"text\n\xff"), 400)["message"]


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        ({}, "exactly one"),
        ({"inputs": ["a"], "instances": ["a"]}, "exactly one"),
        ({"inputs": []}, "no rows"),
        ({"inputs": {"text": ["a"], "other": [1, 2]}}, "'other' has 2"),
        ({"inputs": ["a"], "params": {"predict_method": "fit"}}, "predict_proba"),
    ],
)
def test_mlflow_errors_have_its_fields(api, documents_model, body, cause):
    path = f"/v1/models/{documents_model['model']}/invocations"
    problem = refused(api.post(path, json=body), 400)
    assert problem["error_code"] == "BAD_REQUEST" and cause in problem["message"]
