from camel_kit_core.cli import main

if __name__ == "__main__":
    main()
