# In the style of @nestjs/swagger: `nullable` sits beside `allOf` and `oneOf`, and every number is a `number`.
openapi: 3.0.0
info: { title: Clinic, version: "1" }
paths:
  /patients:
    post:
      operationId: PatientsController_create
      requestBody:
        required: true
        content:
          application/json:
            schema: { $ref: "#/components/schemas/CreatePatientDto" }
      responses: { "200": { description: OK } }
  /patients/{id}:
    patch:
      operationId: PatientsController_update
      parameters:
        - { name: id, in: path, required: true, schema: { type: string } }
      requestBody:
        required: true
        content:
          application/json:
            schema: { $ref: "#/components/schemas/UpdatePatientDto" }
      responses: { "200": { description: OK } }
  /patients/{id}/discharge:
    post:
      operationId: PatientsController_discharge
      parameters:
        - { name: id, in: path, required: true, schema: { type: string } }
      requestBody:
        content:
          application/json:
            schema: { $ref: "#/components/schemas/DischargeDto" }
      responses: { "200": { description: OK } }
  /contacts:
    post:
      operationId: ContactsController_create
      requestBody:
        required: true
        content:
          application/json:
            schema: { oneOf: [{ $ref: "#/components/schemas/EmailDto" }, { $ref: "#/components/schemas/PhoneDto" }], discriminator: { propertyName: via } }
      responses: { "200": { description: OK } }
  /messages:
    post:
      operationId: MessagesController_send
      requestBody:
        required: true
        content:
          application/json:
            schema: { $ref: "#/components/schemas/MessageDto" }
      responses: { "200": { description: OK } }
  /referrals:
    post:
      operationId: ReferralsController_create
      requestBody:
        required: true
        content:
          application/json:
            schema: { allOf: [{ $ref: "#/components/schemas/DischargeDto" }, { oneOf: [{ $ref: "#/components/schemas/EmailDto" }, { $ref: "#/components/schemas/PhoneDto" }] }] }
      responses: { "200": { description: OK } }
  /filters:
    post:
      operationId: FiltersController_save
      requestBody:
        required: true
        content:
          application/json:
            schema: { $ref: "#/components/schemas/FilterDto" }
      responses: { "200": { description: OK } }
  /hooks:
    post:
      operationId: HooksController_receive
      requestBody:
        required: true
        content:
          application/x-www-form-urlencoded:
            schema: { $ref: "#/components/schemas/HookDto" }
            encoding:
              payload: { contentType: application/json }
      responses: { "200": { description: OK } }
components:
  schemas:
    Ward: { type: string, enum: [north, south] }
    Priority: { type: number, enum: [0, 1, 2] }
    AddressDto:
      type: object
      required: [id, postcode]
      properties:
        id: { type: string, readOnly: true }
        postcode: { type: string }
        floor: { type: number, nullable: true }
    EmailDto:
      type: object
      required: [via, to]
      properties:
        via: { type: string, enum: [email] }
        to: { type: string, format: email }
    PhoneDto:
      type: object
      required: [via, to]
      properties:
        via: { type: string, enum: [phone] }
        to: { type: number }
    CreatePatientDto:
      type: object
      required: [id, name, address, registered]
      properties:
        id: { type: string, readOnly: true }
        registered: { readOnly: true, allOf: [{ $ref: "#/components/schemas/AddressDto" }] }
        name: { type: string }
        address: { nullable: true, allOf: [{ $ref: "#/components/schemas/AddressDto" }] }
        ward: { nullable: true, default: north, allOf: [{ $ref: "#/components/schemas/Ward" }] }
        priority: { default: 1, allOf: [{ $ref: "#/components/schemas/Priority" }] }
        contact: { nullable: true, oneOf: [{ $ref: "#/components/schemas/EmailDto" }, { $ref: "#/components/schemas/PhoneDto" }] }
    UpdatePatientDto:
      type: object
      properties:
        name: { type: string, nullable: true }
        address: { type: object, nullable: true, allOf: [{ $ref: "#/components/schemas/AddressDto" }] }
        blood: { type: string, nullable: true, enum: [A, B, AB, O] }
        policy: { nullable: true, oneOf: [{ type: number }, { type: string }] }
        consent: { oneOf: [{ type: boolean }, { type: string, nullable: true }] }
        wards: { type: array, nullable: true, items: { nullable: true, allOf: [{ $ref: "#/components/schemas/Ward" }] } }
        notes: { type: object, nullable: true }
    DischargeDto:
      type: object
      required: [id, reason]
      properties:
        id: { type: string }
        reason: { type: string }
        followUp: { type: boolean, default: true }
    MessageDto:
      type: object
      required: [body]
      properties:
        body: { type: string }
        headers: { type: object, additionalProperties: { oneOf: [{ type: number }, { type: string }] } }
    FilterDto:
      type: object
      properties:
        equals: { nullable: true, oneOf: [{ type: boolean }, { type: number }, { type: string }] }
        not: { nullable: true, allOf: [{ $ref: "#/components/schemas/FilterDto" }] }
        any: { type: array, items: { $ref: "#/components/schemas/FilterDto" } }
    HookDto:
      type: object
      required: [payload]
      properties:
        name: { type: string, nullable: true }
        payload: { $ref: "#/components/schemas/UpdatePatientDto" }
