int cuptiGetResultString(int code, const char** text) {
  *text = "the library's own text";
  return code;
}
