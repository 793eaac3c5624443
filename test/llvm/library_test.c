/* libsampleprof-llvm, on a small module with an inlined call, an indirect call and probes. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <llvm-c/Core.h>
#include <llvm-c/IRReader.h>
#include <sampleprof/llvm.h>
#include <sampleprof/reader.h>
#include <stdlib.h>
#include <string.h>

/* The discriminators are line 2's base discriminator 1, and the call probes 4 and 5. */
#define MODULE(body, metadata)                                                                     \
  "@table = global [3 x ptr] [ptr @second, ptr @first, ptr @other]\n"                              \
  "define void @run.llvm.1(ptr %f) \"sample-profile-suffix-elision-policy\"=\"selected\" "         \
  "!dbg !3 {\n" body "  ret void\n}\n"                                                             \
  "define void @first.cold() { ret void }\n"                                                       \
  "declare void @second()\ndeclare void @first()\ndeclare i32 @other()\ndeclare void @remote()\n"  \
  "!llvm.dbg.cu = !{!1}\n!llvm.module.flags = !{!0}\n"                                             \
  "!0 = !{i32 2, !\"Debug Info Version\", i32 3}\n"                                                \
  "!1 = distinct !DICompileUnit(language: DW_LANG_C, file: !2)\n"                                  \
  "!2 = !DIFile(filename: \"a.c\", directory: \"\")\n"                                             \
  "!3 = distinct !DISubprogram(name: \"run\", line: 10, file: !2, unit: !1)\n"                     \
  "!4 = distinct !DISubprogram(name: \"step\", linkageName: \"step.llvm.2\", line: 50, "           \
  "file: !2, unit: !1)\n"                                                                          \
  "!5 = !DILexicalBlockFile(scope: !3, file: !2, discriminator: 2)\n"                              \
  "!6 = !DILexicalBlockFile(scope: !3, file: !2, discriminator: 39)\n"                             \
  "!7 = !DILexicalBlockFile(scope: !3, file: !2, discriminator: 47)\n" metadata

static const char lines_module[] =
    MODULE("  store i8 0, ptr %f, !dbg !DILocation(line: 12, scope: !5)\n"
           "  store i8 1, ptr %f, !dbg !DILocation(line: 53, scope: !4, "
           "inlinedAt: !DILocation(line: 13, scope: !3))\n"
           "  call void %f(), !dbg !DILocation(line: 14, scope: !3)\n"
           "  call void @remote(), !dbg !DILocation(line: 15, scope: !3)\n",
           "");

static const char lines_profile[] = "run:900:1\n 2: 1\n 2.1: 21\n 3: step:33\n  3: 33\n"
                                    " 4: cold:5\n  0: 5\n 4: hot:200\n  0: 200\n 4: warm:100\n"
                                    "  0: 100\n 5: remote:300\n  1: 300 deeper:300\n"
                                    " 6: uncalled:200\n  0: 200\n";

static const char probes_module[] =
    MODULE("  call void @llvm.pseudoprobe(i64 1, i64 2, i32 0, i64 -1)\n"
           "  call void @llvm.pseudoprobe(i64 2, i64 1, i32 0, i64 -1), !dbg !DILocation(line: 53, "
           "scope: !4, inlinedAt: !DILocation(line: 13, scope: !6))\n"
           "  call void @remote(), !dbg !DILocation(line: 15, scope: !7)\n",
           "declare void @llvm.pseudoprobe(i64, i64, i32, i64)\n"
           "!llvm.pseudo_probe_desc = !{!8, !9, !0}\n"
           "!8 = !{i64 7, i64 77, !\"late\"}\n!9 = !{i64 3, i64 33, !\"early\"}\n");

static const char probes_profile[] =
    "run:60:1\n 2: 10\n 5: 30\n 4: step:20\n  1: 20\n  !CFGChecksum: 2\n !CFGChecksum: 1\n";

typedef struct fixture {
  LLVMContextRef context;
  LLVMModuleRef module;
  LLVMValueRef run;
  sprof_symbols *symbols;
  sprof_profile *profile;
  sprof_function *samples;
} fixture;

static fixture open_fixture(const char *module, const char *profile) {
  fixture it = {.context = LLVMContextCreate()};
  LLVMMemoryBufferRef text = LLVMCreateMemoryBufferWithMemoryRangeCopy(module, strlen(module), "");
  char *message = NULL;
#pragma GCC diagnostic ignored "-Wdeprecated-declarations" /* LLVM 19 has no other */
  if (LLVMParseIRInContext(it.context, text, &it.module, &message))
    fail_msg("%s", message);
  it.run = LLVMGetFirstFunction(it.module);
  sprof_reader *reader;
  assert_null(sprof_symbols_new(&it.symbols));
  assert_null(sprof_llvm_add_symbols(it.symbols, it.module));
  assert_null(sprof_reader_open_memory(profile, strlen(profile), NULL, NULL, &reader));
  assert_null(sprof_reader_load(reader, NULL, &it.profile));
  sprof_reader_free(reader);
  assert_null(sprof_function_new(&it.samples));
  assert_null(sprof_profile_decode(it.profile, 0, it.samples));
  return it;
}

static void close_fixture(fixture *it) {
  sprof_function_free(it->samples);
  sprof_profile_release(it->profile);
  sprof_symbols_free(it->symbols);
  LLVMContextDispose(it->context);
}

/* One count for each instruction, with 0 for none. */
static void assert_counts(const fixture *it, const uint64_t *counts) {
  for (LLVMValueRef at = LLVMGetFirstInstruction(LLVMGetFirstBasicBlock(it->run)); at;
       at = LLVMGetNextInstruction(at)) {
    const sprof_line *line = sprof_llvm_find_line(it->profile, it->samples, it->symbols, at);
    assert_int_equal(line ? line->count : 0, *counts++);
  }
}

static void assert_name(sprof_name name, const char *text) {
  assert_int_equal(name.size, strlen(text));
  assert_memory_equal(name.text, text, name.size);
}

static void symbols_have_policies_and_declarations(void **state) {
  (void)state;
  fixture it = open_fixture(lines_module, lines_profile);
  sprof_symbol run =
      sprof_symbols_at(it.symbols, sprof_symbols_find(it.symbols, sprof_name_of("run"), true));
  assert_ptr_equal(run.handle, it.run);
  assert_int_equal(run.policy, SPROF_POLICY_SELECTED);
  assert_int_equal(run.flags, 0);
  assert_int_equal(sprof_symbols_find(it.symbols, sprof_name_of("first"), true), SPROF_AMBIGUOUS);
  assert_int_equal(sprof_symbols_at(it.symbols, 2).flags, SPROF_SYMBOL_DECLARATION);
  close_fixture(&it);
}

static void lines_are_found_through_inline_chains(void **state) {
  (void)state;
  fixture it = open_fixture(lines_module, lines_profile);
  assert_counts(&it, (const uint64_t[]){21, 33, 0, 0, 0});
  close_fixture(&it);
}

static void probes_are_found_and_described(void **state) {
  (void)state;
  fixture it = open_fixture(probes_module, probes_profile);
  assert_counts(&it, (const uint64_t[]){10, 20, 30, 0});
  sprof_probe_descriptor *descriptors;
  size_t count;
  assert_null(sprof_llvm_probe_descriptors(it.module, &descriptors, &count));
  assert_int_equal(count, 2);
  assert_name(descriptors[0].name, "early");
  assert_int_equal(descriptors[1].guid, 7);
  assert_int_equal(descriptors[1].checksum, 77);
  free(descriptors);
  close_fixture(&it);
}

static void note_import(void *context, uint64_t guid) {
  static const char *const expected[] = {"hot", "warm", "remote", "deeper"};
  unsigned bit = 0;
  while (bit < 4 && sprof_name_guid(sprof_name_of(expected[bit])) != guid)
    bit++;
  *(unsigned *)context |= 1U << bit;
}

static void imports_are_the_hot_callees_of_calls_in_the_ir(void **state) {
  (void)state;
  fixture it = open_fixture(lines_module, lines_profile);
  unsigned seen = 0;
  sprof_llvm_imports(it.profile, it.samples, it.symbols, it.run, 10, note_import, &seen);
  assert_int_equal(seen, 15);
  close_fixture(&it);
}

static void a_description_outlives_its_module(void **state) {
  (void)state;
  fixture it = open_fixture(lines_module, lines_profile);
  sprof_module *module;
  assert_null(sprof_llvm_describe(it.module, SPROF_DESCRIBE_SITES, &module));
  close_fixture(&it);
  assert_int_equal(module->function_count, 6);
  const sprof_module_function *run = module->functions;
  assert_int_equal(run->frame_count, 2);
  assert_name(run->frames[1].name, "step.llvm.2");
  assert_int_equal(run->frames[1].site.line, 3);
  assert_int_equal(run->site_count, 4);
  assert_int_equal(run->sites[0].location.discriminator, 1);
  assert_int_equal(run->sites[1].kind, SPROF_SITE_INDIRECT_CALL);
  assert_int_equal(run->sites[1].candidate_count, 2);
  assert_name(run->sites[1].candidates[0], "first");
  assert_name(run->sites[2].callee, "remote");
  assert_int_equal(run->sites[3].frame, 1);
  sprof_llvm_description_free(module);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(symbols_have_policies_and_declarations),
      cmocka_unit_test(lines_are_found_through_inline_chains),
      cmocka_unit_test(probes_are_found_and_described),
      cmocka_unit_test(imports_are_the_hot_callees_of_calls_in_the_ir),
      cmocka_unit_test(a_description_outlives_its_module)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
