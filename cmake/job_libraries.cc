// Does nothing. It needs the shared libraries that a user's job links and that Faro's own programs
// have built in. The packages follow their programs' libraries, and so bring those to a bare host.

int main() {}
