- route:
    id: temperature-conversion
    description: Log the result of a bean
    from:
      uri: "timer:temperature?period=1000"
      steps:
        - setBody: {constant: "20"}
        - bean: {beanType: com.example.TemperatureConverter, method: toFahrenheit}
        - log: {message: "Temperature: ${body} F"}
