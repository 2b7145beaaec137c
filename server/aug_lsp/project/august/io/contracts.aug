/** Somewhere to write lines. Bind it with `implement Console with SystemConsole`. */
capability Console:
    /** Writes the value and a line break, in the format of `print`. */
    write<T>(T value) uses Console.write

/** Access to the text of files. */
capability FileReader:
    /** A whole file, which must be UTF-8 without NUL. */
    read(string path) returns string unless FileError uses FileReader.read

/** The right to create and replace text files. */
capability FileWriter:
    /** Replaces whatever the file held. */
    write(string path, string content) unless FileError uses FileWriter.write

/** Access to the command line. */
capability Arguments:
    /** The words after the program's name. */
    read() returns List<string> uses Arguments.read

/** The process's standard output. */
SystemConsole() implements Console:
    write<T>(T value) uses Console.write:
        print(value)

/** This machine's file system. */
LocalFiles() implements FileReader, FileWriter:
    read(string path) returns string unless FileError uses FileReader.read:
        return read_file(path)

    write(string path, string content) unless FileError uses FileWriter.write:
        write_file(path, content)

/** The command line of this process. */
ProcessArguments() implements Arguments:
    read() returns List<string> uses Arguments.read:
        return arguments()
