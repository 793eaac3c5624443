/* A chain of calls, static functions and a table of handlers. Tests rename parts of it with -D. */
int peek(int position);
void complain(int position);
void emit(int token);

static int is_digit(int byte) { return byte >= '0' && byte <= '9'; }

__attribute__((noinline)) static int scan_space(int at) {
  while (peek(at) == ' ')
    at++;
  return at;
}

__attribute__((noinline)) int scan_digits(int at) {
  int value = 0;
  while (is_digit(peek(at))) {
    if (value > 9999)
      complain(at);
    value = value * 10 + peek(at++) - '0';
  }
  emit(value);
  return at;
}

__attribute__((noinline)) int scan_number(int at) {
  if (peek(at) == '-')
    emit(peek(at++));
  at = scan_digits(at);
  if (peek(at) == '.')
    at = scan_digits(at + 1);
  else if (peek(at) == 'e')
    complain(at);
  return at;
}

int (*handlers[])(int) = {scan_space, scan_digits};

int scan(int at) {
  while (peek(at)) {
    if (is_digit(peek(at)))
      at = scan_number(at);
    else
      at = handlers[peek(at) & 1](at + 1);
    at = scan_space(at);
  }
  return at;
}
