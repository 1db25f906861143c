settings:
  greeting: hello
  banner: sale
