lockstep_library(contracts INTO lockstep PUBLIC lockstep_mock_control)
target_include_directories(lockstep_contracts PRIVATE ${PROJECT_SOURCE_DIR}/mocks)
