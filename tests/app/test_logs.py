import json
import logging

from app.logs import JsonLines


def line(message, **extra):
    return JsonLines().format(logging.makeLogRecord({"msg": message, "levelname": "INFO", **extra}))


def test_a_record_is_one_line_of_json_with_its_extras():
    text = line('two\nlines "quoted"', user="ada@lab.example", status=200)
    assert "\n" not in text
    assert (
        json.loads(text).items() >= {"message": 'two\nlines "quoted"', "user": "ada@lab.example", "status": 200}.items()
    )


def test_tokens_and_passwords_are_blanked():
    logged = json.loads(line("no answer from redis://:hush@redis:6379/0", path="/v1/osh_" + "a-B_9" * 9))
    assert (logged["message"], logged["path"]) == ("no answer from redis://:***@redis:6379/0", "/v1/***")
