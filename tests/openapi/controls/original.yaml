# Values are drawn from this document while Postern imports altered.yaml, so each operation must fail.
# `x-fault` is how its report starts.
openapi: 3.1.0
info: { title: Controls, version: "1" }
paths:
  /changed:
    post:
      summary: a value that changes type
      x-fault: '{"a":["7"]} arrived as application/json {"a":[7]}'
      requestBody:
        required: true
        content:
          application/json:
            schema: { type: object, properties: { a: { type: array, items: { const: "7" } }, b: { type: boolean } } }
  /dropped:
    post:
      summary: a null that is dropped
      x-fault: '{"a":null} arrived as application/json {}'
      requestBody:
        required: true
        content:
          application/json:
            schema: { type: object, properties: { a: { type: [boolean, "null"] } } }
  /refused:
    post:
      summary: a field that is refused
      x-fault: '{"b":1} made 0 requests'
      requestBody:
        required: true
        content:
          application/json:
            schema: { type: object, properties: { a: { const: 1 }, b: { const: 1 } } }
  /demanded:
    post:
      summary: an optional body that is demanded
      x-fault: no body made 0 requests
      requestBody:
        content:
          application/json:
            schema: { type: object, required: [a], properties: { a: { const: 1 } } }
  /mislabelled:
    post:
      summary: the wrong media type
      x-fault: "{} arrived as application/json {}"
      requestBody:
        required: true
        content:
          application/merge-patch+json:
            schema: { type: object, properties: { a: { const: 1 } } }
  /misspelt:
    post:
      summary: a form's field in the wrong style
      x-fault: '{"a":[1,1]} arrived as application/x-www-form-urlencoded a=1,1'
      requestBody:
        required: true
        content:
          application/x-www-form-urlencoded:
            schema: { type: object, properties: { a: { type: array, items: { const: 1 } } } }
  /unfiled:
    post:
      summary: a file that is taken for text
      x-fault: '{"a":"x"} made 0 requests'
      requestBody:
        required: true
        content:
          multipart/form-data:
            schema: { type: object, required: [a], properties: { a: { const: x, format: binary } } }
  /joined:
    post:
      summary: a list that is sent as one part
      x-fault: '{"a":[1]} arrived as multipart/form-data'
      requestBody:
        required: true
        content:
          multipart/form-data:
            schema: { type: object, required: [a], properties: { a: { type: array, minItems: 1, items: { const: 1 } } } }
  /missing:
    post:
      summary: an operation that is not imported
      x-fault: was not imported
      requestBody:
        required: true
        content:
          application/json:
            schema: { type: object }
