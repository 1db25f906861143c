message: Hello
