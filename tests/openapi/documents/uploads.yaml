# Uploads as FastAPI, NestJS and Spring describe them, and bodies that are one file or XML.
openapi: 3.1.0
info: { title: Uploads, version: "1" }
paths:
  /attachments:
    post:
      operationId: attach
      requestBody:
        required: true
        content:
          multipart/form-data:
            schema: { $ref: "#/components/schemas/Body_attach" }
  /photos:
    post:
      operationId: addPhotos
      requestBody:
        required: true
        content:
          multipart/form-data:
            schema:
              type: object
              required: [photos]
              properties:
                photos: { type: array, items: { type: string, contentMediaType: application/octet-stream } }
                tags: { type: array, items: { type: string } }
                public: { type: boolean }
  /invoices:
    post:
      operationId: addInvoice
      requestBody:
        required: true
        content:
          multipart/form-data:
            schema:
              type: object
              required: [file]
              properties:
                file: { type: string, format: binary }
                details: { type: object, properties: { total: { type: number }, payee: { type: string } } }
                lines: { type: array, items: { type: integer } }
            encoding:
              lines: { contentType: application/json }
  /avatar:
    put:
      operationId: setAvatar
      requestBody:
        required: true
        content:
          image/*: {}
  /contract:
    put:
      operationId: setContract
      requestBody:
        required: true
        content:
          application/pdf:
            schema: { type: string, format: binary }
  /feed:
    put:
      operationId: setFeed
      requestBody:
        required: true
        content:
          application/xml:
            schema: { type: object, properties: { title: { type: string } } }
components:
  schemas:
    Body_attach:
      type: object
      required: [file, note]
      properties:
        file: { type: string, format: binary }
        preview: { anyOf: [{ type: string, format: binary }, { type: "null" }] }
        note: { type: string }
        pages: { anyOf: [{ type: integer }, { type: "null" }] }
