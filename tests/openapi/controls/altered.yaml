# original.yaml as a faulty importer would read it, with one mistake in each operation.
openapi: 3.1.0
info: { title: Controls, version: "1" }
paths:
  /changed:
    post:
      requestBody:
        required: true
        content:
          application/json:
            schema: { type: object, properties: { a: { type: array, items: { type: integer } }, b: { type: boolean } } }
  /dropped:
    post:
      requestBody:
        required: true
        content:
          application/json:
            schema: { type: object, properties: { a: { type: boolean } } }
  /refused:
    post:
      requestBody:
        required: true
        content:
          application/json:
            schema: { type: object, properties: { a: { const: 1 } } }
  /demanded:
    post:
      requestBody:
        required: true
        content:
          application/json:
            schema: { type: object, required: [a], properties: { a: { const: 1 } } }
  /mislabelled:
    post:
      requestBody:
        required: true
        content:
          application/json:
            schema: { type: object, properties: { a: { const: 1 } } }
  /misspelt:
    post:
      requestBody:
        required: true
        content:
          application/x-www-form-urlencoded:
            schema: { type: object, properties: { a: { type: array, items: { const: 1 } } } }
            encoding:
              a: { explode: false }
  /unfiled:
    post:
      requestBody:
        required: true
        content:
          multipart/form-data:
            schema: { type: object, properties: { a: { const: x } } }
  /joined:
    post:
      requestBody:
        required: true
        content:
          multipart/form-data:
            schema: { type: object, properties: { a: { type: array, items: { const: 1 } } } }
            encoding:
              a: { contentType: application/json }
