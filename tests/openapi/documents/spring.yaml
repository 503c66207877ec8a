# In the style of springdoc: classes inherit by `allOf`, a parent holds the discriminator, and ids are read-only.
openapi: 3.0.1
info: { title: Fleet, version: "1" }
paths:
  /cars:
    post:
      operationId: createCar
      requestBody:
        required: true
        content:
          application/json:
            schema: { $ref: "#/components/schemas/Car" }
      responses: { "200": { description: OK } }
  /taxis/{id}:
    put:
      operationId: updateTaxi
      parameters:
        - { name: id, in: path, required: true, schema: { type: integer } }
      requestBody:
        required: true
        content:
          application/json:
            schema: { $ref: "#/components/schemas/ElectricTaxi" }
      responses: { "200": { description: OK } }
  /vehicles:
    post:
      operationId: createVehicle
      requestBody:
        required: true
        content:
          application/json:
            schema: { oneOf: [{ $ref: "#/components/schemas/Car" }, { $ref: "#/components/schemas/Truck" }] }
      responses: { "200": { description: OK } }
  /vehicles/import:
    post:
      operationId: importVehicle
      requestBody:
        required: true
        content:
          application/json:
            schema: { $ref: "#/components/schemas/Vehicle" }
      responses: { "200": { description: OK } }
  /depots:
    post:
      operationId: createDepot
      requestBody:
        required: true
        content:
          application/json:
            schema: { $ref: "#/components/schemas/Depot" }
      responses: { "200": { description: OK } }
  /depots/{name}:
    patch:
      operationId: patchDepot
      parameters:
        - { name: name, in: path, required: true, schema: { type: string } }
      requestBody:
        content:
          application/merge-patch+json:
            schema: { $ref: "#/components/schemas/Depot" }
      responses: { "200": { description: OK } }
  /settings:
    put:
      operationId: putSettings
      requestBody:
        required: true
        content:
          application/json:
            schema: { type: object, additionalProperties: { type: array, items: { type: string } } }
      responses: { "200": { description: OK } }
  /notes:
    post:
      operationId: addNote
      requestBody:
        required: true
        content:
          text/plain:
            schema: { type: string }
      responses: { "200": { description: OK } }
  /bookings:
    post:
      operationId: book
      requestBody:
        required: true
        content:
          application/x-www-form-urlencoded:
            schema: { $ref: "#/components/schemas/Booking" }
            encoding:
              driver: { contentType: application/json }
              stops: { style: form, explode: false }
              seats: { style: pipeDelimited, explode: false }
              options: { style: deepObject, explode: true }
              window: { style: form, explode: true }
      responses: { "200": { description: OK } }
components:
  schemas:
    Entity:
      type: object
      required: [id]
      properties:
        id: { type: integer, format: int64, readOnly: true }
        createdAt: { type: string, format: date-time, readOnly: true }
        revision: { type: integer, format: int32, default: 0 }
    Asset:
      required: [createdAt]
      allOf:
        - { $ref: "#/components/schemas/Entity" }
        - { type: object, properties: { owner: { type: string, nullable: true } } }
    Vehicle:
      required: [type, plate]
      discriminator:
        propertyName: type
        mapping: { Car: "#/components/schemas/Car", Truck: "#/components/schemas/Truck" }
      allOf:
        - { $ref: "#/components/schemas/Asset" }
        - { type: object, properties: { type: { type: string }, plate: { type: string }, fuel: { type: string } } }
    Car:
      type: object
      allOf:
        - { $ref: "#/components/schemas/Vehicle" }
        - type: object
          required: [doors]
          properties:
            type: { enum: [Car] }
            doors: { type: integer, minimum: 2, maximum: 5 }
    Truck:
      type: object
      allOf:
        - { $ref: "#/components/schemas/Vehicle" }
        - type: object
          required: [load]
          properties:
            type: { enum: [Truck] }
            load: { type: number, minimum: 0, exclusiveMinimum: true }
            doors: { type: string }
    HireCar:
      allOf:
        - { $ref: "#/components/schemas/Car" }
        - { type: object, properties: { rate: { type: number, multipleOf: 0.25 } } }
    Taxi:
      allOf:
        - { $ref: "#/components/schemas/HireCar" }
        - { type: object, required: [licence], properties: { licence: { type: string, pattern: "^[0-9]{4}$" } } }
    ElectricTaxi:
      allOf:
        - { $ref: "#/components/schemas/Taxi" }
        - type: object
          properties:
            fuel: { type: string, enum: [ELECTRIC] }
            licence: { type: string, readOnly: true }
    Depot:
      allOf:
        - { $ref: "#/components/schemas/Asset" }
        - type: object
          required: [name]
          properties:
            name: { type: string }
            opened: { type: string, format: date }
            parent: { $ref: "#/components/schemas/Depot" }
            spare: { $ref: "#/components/schemas/ElectricTaxi" }
            vehicles: { type: array, items: { oneOf: [{ $ref: "#/components/schemas/Car" }, { $ref: "#/components/schemas/Truck" }] } }
            bays: { type: object, additionalProperties: { $ref: "#/components/schemas/Car" } }
    Booking:
      type: object
      required: [id, driver]
      properties:
        id: { type: string }
        driver: { type: object, required: [id], properties: { id: { type: string }, years: { type: integer } } }
        stops: { type: array, items: { type: string } }
        seats: { type: array, items: { type: integer } }
        extras: { type: array, items: { type: string } }
        options: { type: object, additionalProperties: { type: string } }
        window: { type: object, properties: { from: { type: string }, until: { type: string } } }
        shared: { type: boolean, default: false }
