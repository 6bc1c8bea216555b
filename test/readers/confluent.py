"""Confluent's serializers and Google's protoc, as peers. A JSON list of calls comes in, and their results go out."""

import base64
import importlib
import json
import os
import random
import sys
import tempfile

from confluent_kafka.schema_registry import Schema, SchemaReference, SchemaRegistryClient
from confluent_kafka.schema_registry.avro import AvroDeserializer, AvroSerializer
from confluent_kafka.schema_registry.json_schema import JSONDeserializer, JSONSerializer
from confluent_kafka.schema_registry.protobuf import ProtobufDeserializer, ProtobufSerializer
from confluent_kafka.serialization import MessageField, SerializationContext
from google.protobuf import descriptor_pb2, descriptor_pool, json_format, message_factory
from google.protobuf.descriptor import FieldDescriptor as Field
from grpc_tools import protoc


def text(data):
    return base64.b64encode(data).decode()


def known_files():
    """The descriptors that Confluent's client has loaded, each after those that it imports."""
    found = {}

    def add(file):
        for inner in file.dependencies:
            add(inner)
        found.setdefault(file.name, descriptor_pb2.FileDescriptorProto.FromString(file.serialized_pb))

    for name in ("decimal", "interval", "latlng", "phone_number"):
        importlib.import_module(f"google.type.{name}_pb2")
    for name, module in list(sys.modules.items()):
        if name.endswith("_pb2"):
            add(module.DESCRIPTOR)
    return found


def known():
    return {name: text(file.SerializeToString()) for name, file in known_files().items()}


def compiled(files):
    with tempfile.TemporaryDirectory() as folder:
        for name, source in files.items():
            with open(os.path.join(folder, name), "w") as file:
                file.write(source)
        given, made = os.path.join(folder, "in"), os.path.join(folder, "out")
        with open(given, "wb") as file:
            file.write(descriptor_pb2.FileDescriptorSet(file=known_files().values()).SerializeToString())
        flags = [f"-I{folder}", f"--descriptor_set_in={given}", f"--descriptor_set_out={made}", "--include_imports"]
        if protoc.main(["protoc", *flags, *files]) != 0:
            raise ValueError("protoc refused the schema")
        pool = descriptor_pool.DescriptorPool()
        with open(made, "rb") as file:
            for descriptor in descriptor_pb2.FileDescriptorSet.FromString(file.read()).file:
                pool.Add(descriptor)
        return pool


def message_class(files, message):
    return message_factory.GetMessageClass(compiled(files).FindMessageTypeByName(message))


def avro_form(value):
    """fastavro takes and gives a record of a union as a pair of its name and its fields."""
    if isinstance(value, dict):
        fields = {key: avro_form(item) for key, item in value.items() if key != "$branch"}
        return (value["$branch"], fields) if "$branch" in value else fields
    return {"$branch": value[0], **value[1]} if isinstance(value, tuple) else value


def write(format, url, topic, values, schema=None, references=(), files=None, message=None):
    client = SchemaRegistryClient({"url": url})
    conf = {"subject.name.strategy.type": "TOPIC"}
    if format == "PROTOBUF":
        kind = message_class(files, message)
        serializer = ProtobufSerializer(kind, client, conf)
        values = [json_format.ParseDict(value, kind()) for value in values]
    else:
        whole = Schema(json.dumps(schema), format, [SchemaReference(**it) for it in references])
        if format == "AVRO":
            serializer = AvroSerializer(client, whole, conf=conf)
            values = [base64.b64decode(it) if schema == {"type": "bytes"} else avro_form(it) for it in values]
        else:
            serializer = JSONSerializer(whole, client, conf=conf)
    return [text(serializer(value, SerializationContext(topic, MessageField.VALUE))) for value in values]


def read(format, url, topic, payloads, files=None, message=None):
    client = SchemaRegistryClient({"url": url})
    conf = {"subject.name.strategy.type": "TOPIC"}
    if format == "PROTOBUF":
        deserializer = ProtobufDeserializer(message_class(files, message), conf)
    elif format == "AVRO":
        deserializer = AvroDeserializer(client, return_record_name=True, conf=conf)
    else:
        deserializer = JSONDeserializer(None, schema_registry_client=client, conf=conf)
    values = [deserializer(base64.b64decode(it), SerializationContext(topic, MessageField.VALUE)) for it in payloads]
    if format == "PROTOBUF":
        return [json_format.MessageToDict(value, preserving_proto_field_name=True) for value in values]
    return [text(it) if isinstance(it, bytes) else avro_form(it) if format == "AVRO" else it for it in values]


def random_scalar(field, rng):
    if field.type == Field.TYPE_ENUM:
        return rng.choice(field.enum_type.values).number
    if field.type in (Field.TYPE_STRING, Field.TYPE_BYTES):
        word = rng.choice(["", "a", "__proto__", "\ufeffé😀", "x" * 200])
        return word if field.type == Field.TYPE_STRING else word.encode()
    if field.type == Field.TYPE_BOOL:
        return rng.random() < 0.5
    if field.type in (Field.TYPE_DOUBLE, Field.TYPE_FLOAT):
        return rng.choice([0.0, -0.0, 0.1, float("inf"), rng.uniform(-1e9, 1e9)])
    bits = 32 if field.cpp_type in (Field.CPPTYPE_INT32, Field.CPPTYPE_UINT32) else 64
    least = 0 if field.cpp_type in (Field.CPPTYPE_UINT32, Field.CPPTYPE_UINT64) else -(2 ** (bits - 1))
    most = least + 2**bits - 1
    return rng.choice([0, least, most, max(least, -1), min(most, 2**53 - 1), min(most, 2**53), rng.randint(least, most)])


def fill(message, rng, depth):
    """A map gets one entry, since the order of several is not defined."""
    message.SetInParent()
    for field in message.DESCRIPTOR.fields:
        if not field.is_required and (rng.random() < 0.3 or (field.message_type and depth == 0)):
            continue
        held = getattr(message, field.name)
        if field.message_type and field.message_type.GetOptions().map_entry:
            key, value = field.message_type.fields
            if value.message_type:
                fill(held[random_scalar(key, rng)], rng, depth - 1)
            else:
                held[random_scalar(key, rng)] = random_scalar(value, rng)
        elif field.is_repeated:
            for _ in range(rng.randint(1, 3)):
                fill(held.add(), rng, depth - 1) if field.message_type else held.append(random_scalar(field, rng))
        elif field.message_type:
            fill(held, rng, depth - 1)
        else:
            setattr(message, field.name, random_scalar(field, rng))
    return message


def random_messages(schemas, count):
    """For each schema, its descriptor and seeded random records of its message `Row`."""
    pool = compiled({f"{at}.proto": source for at, source in enumerate(schemas)})
    results = []
    for at in range(len(schemas)):
        file, rng = pool.FindFileByName(f"{at}.proto"), random.Random(at)
        kind = message_factory.GetMessageClass(file.message_types_by_name["Row"])
        payloads = [text(fill(kind(), rng, 3).SerializeToString()) for _ in range(count)]
        results.append({"descriptor": text(file.serialized_pb), "payloads": payloads})
    return results


CALLS = {call.__name__: call for call in (known, write, read, random_messages)}

json.dump([CALLS[call.pop("call")](**call) for call in json.load(sys.stdin)], sys.stdout)
