logLevel: debug
