# In the style of FastAPI with Pydantic 2: an optional value is an `anyOf` with null, and a union is an `anyOf`.
openapi: 3.1.0
info: { title: Library, version: "1" }
paths:
  /books:
    post:
      operationId: create_book
      requestBody:
        required: true
        content:
          application/json:
            schema: { $ref: "#/components/schemas/Book" }
      responses: { "200": { description: OK } }
  /books/{id}:
    patch:
      operationId: update_book
      parameters:
        - { name: id, in: path, required: true, schema: { type: integer } }
      requestBody:
        required: true
        content:
          application/json:
            schema: { $ref: "#/components/schemas/BookUpdate" }
      responses: { "200": { description: OK } }
  /books/search:
    post:
      operationId: search_books
      requestBody:
        content:
          application/json:
            schema: { anyOf: [{ $ref: "#/components/schemas/Search" }, { type: "null" }], title: Search }
      responses: { "200": { description: OK } }
  /books/batch:
    post:
      operationId: create_books
      requestBody:
        required: true
        content:
          application/json:
            schema: { type: array, items: { $ref: "#/components/schemas/BookUpdate" } }
      responses: { "200": { description: OK } }
  /loans:
    post:
      operationId: create_loan
      requestBody:
        required: true
        content:
          application/json:
            schema: { $ref: "#/components/schemas/Loan" }
      responses: { "200": { description: OK } }
  /shelves:
    post:
      operationId: create_shelf
      requestBody:
        required: true
        content:
          application/json:
            schema: { $ref: "#/components/schemas/Shelf" }
      responses: { "200": { description: OK } }
  /stock:
    put:
      operationId: set_stock
      requestBody:
        required: true
        content:
          application/json:
            schema: { type: object, additionalProperties: { anyOf: [{ type: integer }, { type: "null" }] } }
      responses: { "200": { description: OK } }
  /limit:
    put:
      operationId: set_limit
      requestBody:
        required: true
        content:
          application/json:
            schema: { anyOf: [{ type: integer }, { type: string }, { type: "null" }] }
      responses: { "200": { description: OK } }
  /token:
    post:
      operationId: login
      requestBody:
        required: true
        content:
          application/x-www-form-urlencoded:
            schema: { $ref: "#/components/schemas/Body_login" }
      responses: { "200": { description: OK } }
components:
  schemas:
    Format: { type: string, enum: [paper, audio, PDF, pdf] }
    Book:
      type: object
      required: [title, isbn, note]
      properties:
        title: { type: string, minLength: 1, title: Title }
        isbn: { anyOf: [{ type: string }, { type: integer }] }
        note: { anyOf: [{ type: string }, { type: "null" }] }
        price: { anyOf: [{ type: number, exclusiveMinimum: 0 }, { type: string }], default: "9.99" }
        format: { $ref: "#/components/schemas/Format", default: paper }
        reprint: { allOf: [{ $ref: "#/components/schemas/Format" }], default: paper }
        size: { type: array, prefixItems: [{ type: integer }, { type: string }], minItems: 2, maxItems: 2 }
        extra: { title: Extra }
    BookUpdate:
      type: object
      properties:
        id: { anyOf: [{ type: integer }, { type: "null" }] }
        title: { anyOf: [{ type: string, maxLength: 40 }, { type: "null" }] }
        published: { anyOf: [{ type: string, format: date }, { type: string }, { type: "null" }] }
        format: { anyOf: [{ $ref: "#/components/schemas/Format" }, { type: "null" }] }
        lendable: { anyOf: [{ type: boolean }, { type: string }, { type: "null" }], default: true }
        tags: { anyOf: [{ type: array, items: { type: string }, uniqueItems: true }, { type: "null" }] }
        meta: { anyOf: [{ type: object, additionalProperties: true }, { type: "null" }] }
    Search:
      type: object
      required: [words]
      properties:
        words: { type: string }
        limit: { type: integer, default: 20, minimum: 1, maximum: 100 }
    Member:
      type: object
      required: [kind, number]
      properties:
        kind: { type: string, const: member }
        number: { type: integer }
    Guest:
      type: object
      required: [kind, number]
      additionalProperties: false
      properties:
        kind: { type: string, const: guest }
        number: { type: string }
        host: { anyOf: [{ $ref: "#/components/schemas/Member" }, { type: "null" }] }
    Loan:
      type: object
      required: [borrower]
      properties:
        borrower:
          oneOf: [{ $ref: "#/components/schemas/Member" }, { $ref: "#/components/schemas/Guest" }]
          discriminator:
            propertyName: kind
            mapping: { member: "#/components/schemas/Member", guest: "#/components/schemas/Guest" }
        guarantor:
          anyOf:
            - oneOf: [{ $ref: "#/components/schemas/Member" }, { $ref: "#/components/schemas/Guest" }]
            - type: "null"
        days: { type: integer, default: 14 }
    Shelf:
      type: object
      required: [label]
      properties:
        label: { type: string }
        above: { anyOf: [{ $ref: "#/components/schemas/Shelf" }, { type: "null" }] }
        sections: { type: array, items: { $ref: "#/components/schemas/Shelf" }, default: [] }
        counts: { type: object, propertyNames: { $ref: "#/components/schemas/Format" }, additionalProperties: { type: integer } }
    Body_login:
      type: object
      required: [username, password]
      properties:
        grant_type: { anyOf: [{ type: string, pattern: "^password$" }, { type: "null" }] }
        username: { type: string }
        password: { type: string, format: password }
        scope: { type: string, default: "" }
        client_id: { anyOf: [{ type: string }, { type: "null" }] }
        branches: { anyOf: [{ type: array, items: { type: integer } }, { type: "null" }] }
