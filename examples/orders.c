/* A small program to optimize: it sums up a day of orders by customer.
 *
 *     orders SEED DAYS
 *
 * Like most programs it has general parts, here a table and a sort that work through callbacks, and
 * cases that seldom come up. A profile tells the compiler which matter. */
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { ORDERS = 20000, CUSTOMERS = 1500, SLOTS = 4096, LINE_SIZE = 64 };

typedef struct customer {
  char name[16];
  uint64_t cents;
} customer;

/* A source of characters, which gives EOF at its end. */
typedef struct reader {
  int (*next)(struct reader *);
  const char *text;
  FILE *file;
} reader;

typedef int order_fn(const customer *, const customer *);

static int next_in_text(reader *in) { return *in->text ? *in->text++ : EOF; }
static int next_in_file(reader *in) { return getc(in->file); }

/* Reads up to a comma or the end of the line. Double quotes protect those. */
static bool read_field(reader *in, char *field, size_t size) {
  size_t length = 0;
  bool quoted = false;
  for (int c; (c = in->next(in)) != EOF;) {
    if (c == '"') {
      quoted = !quoted;
    } else if (!quoted && (c == ',' || c == '\n')) {
      field[length] = 0;
      return true;
    } else if (c != '\r' && length + 1 < size) {
      field[length++] = (char)c;
    }
  }
  field[length] = 0;
  return length > 0;
}

static uint64_t number_in(const char *field) {
  uint64_t value = 0;
  for (; *field; field++) {
    if (*field >= '0' && *field <= '9')
      value = value * 10 + (uint64_t)(*field - '0');
  }
  return value;
}

/* NULL if the table is full. */
static customer *find(customer *table, const char *name) {
  uint32_t hash = 2166136261U;
  for (const char *c = name; *c; c++)
    hash = (hash ^ (uint8_t)*c) * 16777619U;
  for (uint32_t i = 0; i < SLOTS; i++) {
    customer *slot = &table[(hash + i) % SLOTS];
    if (!slot->name[0])
      memcpy(slot->name, name, strlen(name) + 1);
    if (strcmp(slot->name, name) == 0)
      return slot;
  }
  return NULL;
}

static int by_spending(const customer *a, const customer *b) {
  return (a->cents < b->cents) - (a->cents > b->cents);
}

static int by_name(const customer *a, const customer *b) { return strcmp(a->name, b->name); }

static void sort(customer *items, size_t count, order_fn *order) {
  for (size_t gap = count / 2; gap; gap = gap == 2 ? 1 : gap * 5 / 11) {
    for (size_t i = gap; i < count; i++) {
      customer moved = items[i];
      size_t j = i;
      for (; j >= gap && order(&items[j - gap], &moved) > 0; j -= gap)
        items[j] = items[j - gap];
      items[j] = moved;
    }
  }
}

/* Lines are NAME,COUNT,PRICE. Returns the customer who comes first. */
static customer sum_up(reader *in, order_fn *order) {
  static customer table[SLOTS];
  memset(table, 0, sizeof table);
  char name[sizeof table->name], count[16], price[16];
  while (read_field(in, name, sizeof name) && read_field(in, count, sizeof count) &&
         read_field(in, price, sizeof price)) {
    customer *buyer = find(table, name);
    if (buyer)
      buyer->cents += number_in(count) * number_in(price);
  }
  size_t used = 0;
  for (size_t i = 0; i < SLOTS; i++) {
    if (table[i].name[0])
      table[used++] = table[i];
  }
  sort(table, used, order);
  return table[0];
}

static void make_up_orders(char *text, uint64_t seed) {
  for (int i = 0; i < ORDERS; i++) {
    seed = seed * 6364136223846793005U + 1442695040888963407U;
    unsigned bits = (unsigned)(seed >> 32);
    const char *quote = bits % 97 ? "" : "\"";
    text += snprintf(text, LINE_SIZE, "%scustomer-%u%s,%u,%u.%02u\n", quote, bits % CUSTOMERS,
                     quote, 1 + bits / 7 % 9, bits / 11 % 300, bits / 13 % 100);
  }
}

/* Without arguments, it reads the orders from standard input. */
int main(int count, char **arguments) {
  static char text[ORDERS * LINE_SIZE];
  bool is_made_up = count == 3;
  make_up_orders(text, is_made_up ? number_in(arguments[1]) : 0);
  customer first = {"", 0};
  for (uint64_t days = is_made_up ? number_in(arguments[2]) : 1; days; days--) {
    reader in = {is_made_up ? next_in_text : next_in_file, text, stdin};
    first = sum_up(&in, getenv("ORDERS_BY_NAME") ? by_name : by_spending);
  }
  printf("%s spent %.2f\n", first.name, (double)first.cents / 100);
  return 0;
}
