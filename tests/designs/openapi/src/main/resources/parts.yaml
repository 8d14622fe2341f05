openapi: 3.0.3
info: {title: Parts, version: "1"}
paths:
  /parts/{id}:
    get:
      operationId: showPart
      parameters: [{name: id, in: path, required: true, schema: {type: string}}]
      responses:
        "200": {description: The part}
