# In the style of Google's APIs once converted from Discovery or protobuf: optional bodies, 64-bit integers as
# strings, maps, and values of any type.
openapi: 3.0.3
info: { title: Queues, version: "1" }
paths:
  /v1/{name}:
    put:
      operationId: queues.topics.create
      parameters:
        - { name: name, in: path, required: true, schema: { type: string } }
        - { name: labels, in: query, schema: { type: string } }
      requestBody:
        content:
          application/json:
            schema: { $ref: "#/components/schemas/Topic" }
      responses: { "200": { description: OK } }
  /v1/{topic}:publish:
    post:
      operationId: queues.topics.publish
      parameters:
        - { name: topic, in: path, required: true, schema: { type: string } }
      requestBody:
        content:
          application/json:
            schema: { $ref: "#/components/schemas/PublishRequest" }
      responses: { "200": { description: OK } }
  /v1/{topic}:pause:
    post:
      operationId: queues.topics.pause
      parameters:
        - { name: topic, in: path, required: true, schema: { type: string } }
      requestBody:
        content:
          application/json:
            schema: { $ref: "#/components/schemas/Empty" }
      responses: { "200": { description: OK } }
  /v1/{topic}:annotate:
    post:
      operationId: queues.topics.annotate
      parameters:
        - { name: topic, in: path, required: true, schema: { type: string } }
      requestBody:
        required: true
        content:
          application/json:
            schema: { $ref: "#/components/schemas/Struct" }
      responses: { "200": { description: OK } }
  /v1/schemas:
    post:
      operationId: queues.schemas.create
      requestBody:
        content:
          application/json:
            schema: { $ref: "#/components/schemas/Schema" }
      responses: { "200": { description: OK } }
  /v1/events:
    post:
      operationId: queues.events.report
      requestBody:
        required: true
        content:
          application/json:
            schema: { $ref: "#/components/schemas/Any" }
      responses: { "200": { description: OK } }
  /v1/sinks:
    post:
      operationId: queues.sinks.create
      requestBody:
        required: true
        content:
          application/json:
            schema: { $ref: "#/components/schemas/Sink" }
      responses: { "200": { description: OK } }
components:
  schemas:
    Empty: { type: object, properties: {} }
    Timestamp: { type: string, format: google-datetime, readOnly: true }
    Topic:
      type: object
      required: [createTime]
      properties:
        name: { type: string }
        createTime: { allOf: [{ $ref: "#/components/schemas/Timestamp" }], description: Output only. }
        state: { type: string, enum: [STATE_UNSPECIFIED, ACTIVE], readOnly: true }
        labels: { type: object, additionalProperties: { type: string } }
        maxBytes: { type: string, format: int64 }
        retention: { type: string, format: google-duration, pattern: "^[0-9]{1,6}s$" }
        schema: { allOf: [{ $ref: "#/components/schemas/Schema" }] }
    Message:
      type: object
      properties:
        data: { type: string, format: byte }
        attributes: { $ref: "#/components/schemas/Struct" }
        publishTime: { $ref: "#/components/schemas/Timestamp" }
    PublishRequest:
      type: object
      required: [messages]
      properties:
        messages: { type: array, items: { $ref: "#/components/schemas/Message" } }
        validateOnly: { type: boolean, default: false }
    Value:
      nullable: true
      oneOf:
        - { type: number }
        - { type: boolean }
        - { type: string }
        - { type: array, items: { $ref: "#/components/schemas/Value" } }
        - { $ref: "#/components/schemas/Struct" }
    Struct: { type: object, additionalProperties: { $ref: "#/components/schemas/Value" } }
    Any:
      type: object
      properties:
        "@type": { type: string }
      additionalProperties: true
    Schema:
      type: object
      properties:
        type: { type: string, format: enum, enum: [STRING, NUMBER, OBJECT] }
        nullable: { type: boolean }
        required: { type: array, items: { type: string } }
        default: { description: A value of any type. }
        example: { $ref: "#/components/schemas/Value" }
        items: { $ref: "#/components/schemas/Schema" }
        properties: { type: object, additionalProperties: { $ref: "#/components/schemas/Schema" } }
    Sink:
      type: object
      properties:
        limit: { oneOf: [{ type: integer }, { type: string }], format: int64 }
      oneOf:
        - { required: [bucket], properties: { bucket: { type: string } } }
        - { required: [table], properties: { table: { type: string }, shards: { type: integer, format: uint32 } } }
